// From Clang's diagnostics to findings, one for each mistake.
#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "analyze/frontend/unit.hpp"

namespace drylaunch::analyze {

// Adds to `compileErrors`, `incomplete` and `unread`, and warnings to `diagnoses`.
void reportErrors(const Unit& unit, Analysis& analysis);

// The rest is what reportErrors is made of.

// All that follows from the qualifiers of one function is one mistake. Adds the messages that it
// accounts for to `explained`.
struct QualifierMistakes {
  std::vector<Diagnosis> refused;
  // nvcc compiles `threadIdx` in a host function, and only the linker objects.
  std::vector<Diagnosis> unlinkable;
};
[[nodiscard]] QualifierMistakes explainQualifiers(const Unit& unit,
                                                  std::set<const Message*>& explained);

// Each of these gives nothing for a message of another kind.
[[nodiscard]] std::optional<Diagnosis> explainName(const Unit& unit, const Message& message);
[[nodiscard]] std::optional<Diagnosis> explainCall(const Unit& unit, const Message& message);
[[nodiscard]] std::optional<Diagnosis> explainConversion(const Unit& unit, const Message& message);
[[nodiscard]] std::optional<Diagnosis> explainAddressSpace(const Unit& unit,
                                                           const Message& message);
[[nodiscard]] std::optional<Diagnosis> explainSpelling(const Unit& unit, const Message& message);

// Clang's own words, with help and a fix for the classic mistakes.
[[nodiscard]] Diagnosis explainPlainly(const Unit& unit, const Message& message);

// The name that a message calls undeclared, or an empty string.
[[nodiscard]] std::string undeclaredName(const Message& message);

// A value that does not fit where it is put.
struct Conversion {
  clang::QualType from;
  clang::QualType to;
  clang::SourceRange value;
  bool isArgument = false;
};
[[nodiscard]] std::optional<Conversion> conversionIn(const Message& message);

// Which argument of the call holds `location`.
[[nodiscard]] std::optional<std::size_t> argumentAt(const Unit& unit, const CallSite& call,
                                                    clang::SourceLocation location);

// The innermost call with an argument that holds all of the range, or null.
[[nodiscard]] const CallSite* callTaking(const Unit& unit, clang::SourceRange argument);

// With 'x' as `x`, and without "(aka ...)".
[[nodiscard]] std::string inOurManner(std::string text);

}  // namespace drylaunch::analyze

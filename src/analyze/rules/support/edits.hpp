// Edits for fixes. Each gives nothing where the source cannot be changed safely.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "analyze/model/source.hpp"
#include "findings/fix.hpp"

namespace drylaunch::analyze {

[[nodiscard]] std::optional<Edit> replaceSpan(const Span& span, std::string text);
// These add a statement, on a line of its own if the old one has one.
[[nodiscard]] std::optional<Edit> insertBefore(const Span& statement, std::string_view text);
[[nodiscard]] std::optional<Edit> insertAfter(const Span& statement, std::string_view text);

// The expression, in parentheses unless it is a name, a number, a member or a call.
[[nodiscard]] std::string asOperand(const Span& expression);
// "count * sizeof(float)".
[[nodiscard]] std::string timesSizeOf(const Span& count, const Type& element);

}  // namespace drylaunch::analyze

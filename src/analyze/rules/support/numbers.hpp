// Questions about how a number was written.
#pragma once

#include <functional>

#include "analyze/model/trace.hpp"

namespace drylaunch::analyze {

// The first atom that passes the test, those inside other atoms included; or null.
[[nodiscard]] const Atom* findAtom(const Number& number,
                                   const std::function<bool(const Atom&)>& test);
[[nodiscard]] const Atom* findAtom(const Number& number, Atom::Kind kind);
[[nodiscard]] bool hasCounter(const Number& number);
// The atom, if the number is nothing but one of this kind.
[[nodiscard]] const Atom* soleAtom(const Number& number, Atom::Kind kind);
// The one sizeof that multiplies every term; or null.
[[nodiscard]] const Atom* unitOf(const Number& bytes);
// Null unless the argument is a number.
[[nodiscard]] const Number* numberOf(const Argument* argument);
[[nodiscard]] Number sizeOfType(const Type& type);

}  // namespace drylaunch::analyze

// Declarations of variables, parameters and registers, with their initialisers.
#pragma once

#include <cstdint>
#include <vector>

#include "ptx/lexer.hpp"
#include "ptx/module.hpp"

namespace drylaunch::ptx {

// The dotted words before the names, as in `.shared .align 8 .v2 .f32`.
struct Specifiers {
  Variable pattern;
  bool isRegister = false;
  std::uint8_t vectorLength = 1;
};

[[nodiscard]] Linkage parseLinkage(Lexer& lexer);
// Whether a state space or `.reg` comes next.
[[nodiscard]] bool atDeclaration(const Lexer& lexer);
[[nodiscard]] Specifiers parseSpecifiers(Lexer& lexer);
// One name with its extents and initialiser.
[[nodiscard]] Variable parseDeclarator(Lexer& lexer, const Specifiers& specifiers);

}  // namespace drylaunch::ptx

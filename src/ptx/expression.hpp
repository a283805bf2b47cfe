// Literals and constant expressions, with the types and precedence that PTX takes from C.
#pragma once

#include <cstdint>

#include "ptx/lexer.hpp"

namespace drylaunch::ptx {

struct Constant {
  enum class Kind : std::uint8_t { Signed, Unsigned, Float32, Float64 };
  Kind kind = Kind::Signed;
  std::uint64_t bits = 0;

  [[nodiscard]] bool isInteger() const { return kind == Kind::Signed || kind == Kind::Unsigned; }
  [[nodiscard]] double toDouble() const;
};

[[nodiscard]] Constant parseConstant(Lexer& lexer);
[[nodiscard]] std::uint64_t parseInteger(Lexer& lexer);
// The `+4` or `-4` after a name; 0 if there is none.
[[nodiscard]] std::int64_t parseOffset(Lexer& lexer);

}  // namespace drylaunch::ptx

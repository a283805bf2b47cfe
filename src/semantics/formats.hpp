// Moves floating-point operands into and out of the precision in which they compute: f64 as it is,
// and every other format as f32.
#pragma once

#include "semantics/translation.hpp"

namespace drylaunch::semantics {

inline bool isPair(Type type) { return type == Type::F16x2 || type == Type::Bf16x2; }
inline bool isHalf(Type type) { return type == Type::F16 || type == Type::F16x2; }
inline bool isBfloat(Type type) { return type == Type::Bf16 || type == Type::Bf16x2; }
inline bool is16BitFormat(Type type) { return isHalf(type) || isBfloat(type); }
inline unsigned elementsOf(Type type) { return isPair(type) ? 2 : 1; }

// One element of a source operand, with subnormals flushed if `flushes`.
Value readFloat(Translation& t, std::size_t operand, Type type, unsigned element, bool flushes);
// Zero in place of a value that would be subnormal in `type`.
Value flushed(Translation& t, Value value, Type type);
// An f32 as one element of the 16-bit format `type`.
Value narrowed(Translation& t, Value value, Type type, Rounding rounding);
// Applies the instruction's .sat or .relu, if it has one, to an f32 or f64.
Value clamped(Translation& t, Value value, bool isDouble);

}  // namespace drylaunch::semantics

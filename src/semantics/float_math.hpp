// Scalar floating-point functions that several families of instructions share.
#pragma once

#include <bit>
#include <cmath>
#include <limits>

#include "semantics/scalars.hpp"

namespace drylaunch::semantics {

inline constexpr U32 kFloatSign = 0x80000000;
inline constexpr U32 kFloatInfinity = 0x7F800000;
inline constexpr U32 kFloatNan = 0x7FFFFFFF;

// The GPU gives one single-precision NaN, which prints as "nan" where the processor's prints as
// "-nan". In double precision both keep an operand's payload and make the same new NaN.
inline float canonical(float value) {
  return std::isnan(value) ? std::bit_cast<float>(kFloatNan) : value;
}
inline double canonical(double value) { return value; }

// .ftz: a subnormal becomes a zero of its sign.
inline float flush(float value) {
  const auto bits = std::bit_cast<U32>(value);
  return std::bit_cast<float>((bits & kFloatInfinity) == 0 ? bits & kFloatSign : bits);
}

template <auto Function, typename... Floats>
float flushing(Floats... sources) {
  return flush(Function(flush(sources)...));
}

// The GPU flushes a result that is too small when rounded to full precision, even if rounding it as
// a subnormal gives the least normal number. Computing `twice` the result as well tells them apart.
inline float flushResult(float result, float twice) {
  const bool isTiny = std::abs(twice) < 2 * std::numeric_limits<float>::min();
  return isTiny ? std::copysign(0.0F, result) : result;
}

// .sat: into [+0, 1], with NaN going to 0.
template <typename T>
T saturate(T value) {
  const T positive = value > 0 ? value : 0;
  return positive < 1 ? positive : 1;
}

template <typename T>
T floatAdd(T a, T b) {
  return canonical(a + b);
}
template <typename T>
T floatSubtract(T a, T b) {
  return canonical(a - b);
}
template <typename T>
T floatMultiply(T a, T b) {
  return canonical(a * b);
}
template <typename T>
T floatDivide(T a, T b) {
  return canonical(a / b);
}
template <typename T>
T floatFma(T a, T b, T c) {
  return canonical(std::fma(a, b, c));
}
template <typename T>
T floatNegate(T a) {
  return canonical(-a);
}

// Rounds `exact + error` to odd: an inexact result gets a set lowest bit, so that rounding it again
// to a narrower format gives what rounding once would have.
inline float roundToOdd(double exact, double error) {
  const auto nearest = static_cast<float>(exact);
  const double excess = (exact - nearest) + error;
  const bool isInexact = excess < 0 || excess > 0;
  const bool overshoots = isInexact && (excess < 0) != std::signbit(nearest);
  return std::bit_cast<float>((std::bit_cast<U32>(nearest) - (overshoots ? 1 : 0)) |
                              (isInexact ? 1 : 0));
}

}  // namespace drylaunch::semantics

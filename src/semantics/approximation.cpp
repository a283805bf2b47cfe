// The .approx instructions.
//
// PTX bounds their error but does not fix their bits. Ours are nearly exact, so they can differ
// from a GPU's in the last places, and so can the maths functions built on them.
#include <array>
#include <bit>
#include <cmath>
#include <limits>
#include <numbers>

#include "semantics/float_math.hpp"
#include "semantics/translation.hpp"

namespace drylaunch::semantics {
namespace {

float reciprocal(float a) { return canonical(1 / a); }
float squareRoot(float a) { return canonical(std::sqrt(a)); }
template <typename T>
T reciprocalRoot(T a) {
  return canonical(1 / std::sqrt(a));
}
float sine(float a) { return canonical(std::sin(flush(a))); }
float cosine(float a) { return canonical(std::cos(a)); }
float logarithm(float a) { return canonical(std::log2(a)); }
float hyperbolicTangent(float a) { return canonical(std::tanh(a)); }

// The GPU multiplies by a reciprocal, which is zero for so large a divisor.
float divide(float a, float b) {
  return canonical(std::abs(b) > 0x1p126F ? a * std::copysign(0.0F, b) : a / b);
}

// Of 2^x = e^(x ln 2), highest power first. On [-0.5, 0.5] the terms left out are below 2^-32.
constexpr auto kPowerSeries = [] {
  std::array<double, 9> series{};
  double term = 1;
  for (std::size_t power = 0; power < series.size(); ++power) {
    series[series.size() - 1 - power] = term;
    term *= std::numbers::ln2 / static_cast<double>(power + 1);
  }
  return series;
}();

// Every `expf` ends here, and the C library's function would not vectorise.
float powerOfTwo(float a) {
  const float notTooLow = a < -160 ? -160 : a;
  const double x = notTooLow > 160 ? 160 : notTooLow;
  // Adding this rounds to an integer, and leaves it in the low bits with the exponent's bias.
  constexpr double kShifter = 0x1.8p52 + 1023;
  const double shifted = x + kShifter;
  const double fraction = x - (shifted - kShifter);
  double sum = 0;
#pragma GCC unroll 9
  for (const double coefficient : kPowerSeries) {
    sum = (sum * fraction) + coefficient;
  }
  const auto scale = std::bit_cast<double>(std::bit_cast<U64>(shifted) << 52);
  return canonical(static_cast<float>(sum * scale));
}

// The coarse double-precision forms read and write only the upper word, and flush subnormals.
double upperWord(double a) {
  const U64 kept = std::abs(a) < std::numeric_limits<double>::min() ? U64{kFloatSign} : U64{~0U};
  return std::bit_cast<double>(std::bit_cast<U64>(a) & kept << 32);
}

double coarse(double result) {
  return std::isnan(result) ? std::bit_cast<double>(U64{kFloatNan} << 32) : upperWord(result);
}

double coarseReciprocal(double a) { return coarse(1 / upperWord(a)); }
double coarseReciprocalRoot(double a) { return coarse(reciprocalRoot(upperWord(a))); }

template <auto Function>
const Operation& unary(bool flushes) {
  return flushes ? vectorised<flushing<Function, float>>() : vectorised<Function>();
}

}  // namespace

const Operation& approximation(Opcode opcode, Type type, bool flushes) {
  if (type == Type::F64) {
    if (opcode == Opcode::Rcp && flushes) {
      return vectorised<coarseReciprocal>();
    }
    require(opcode == Opcode::Rsqrt);
    return flushes ? vectorised<coarseReciprocalRoot>() : vectorised<reciprocalRoot<double>>();
  }
  switch (opcode) {
    case Opcode::Div:
      return flushes ? vectorised<flushing<divide, float, float>>() : vectorised<divide>();
    case Opcode::Rcp: return unary<reciprocal>(flushes);
    case Opcode::Sqrt: return unary<squareRoot>(flushes);
    case Opcode::Rsqrt: return unary<reciprocalRoot<float>>(flushes);
    case Opcode::Ex2: return unary<powerOfTwo>(flushes);
    case Opcode::Lg2: return unary<logarithm>(flushes);
    case Opcode::Sin: return vectorised<sine>();
    case Opcode::Cos: return vectorised<cosine>();
    case Opcode::Tanh: return vectorised<hyperbolicTangent>();
    default: throw Unsupported();
  }
}

}  // namespace drylaunch::semantics

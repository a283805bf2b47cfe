// The two 16-bit floating-point formats. Both compute in single precision, which is wide enough
// that rounding a sum or product twice does no harm.
#pragma once

#include <bit>
#include <cmath>

#include "semantics/float_math.hpp"
#include "semantics/scalars.hpp"

namespace drylaunch::semantics {

inline constexpr U16 kHalfSign = 0x8000;
inline constexpr U16 kHalfNan = 0x7FFF;

// IEEE binary16: 5 bits of exponent, 10 of fraction.
struct Half {
  static constexpr U16 kInfinity = 0x7C00;
  static constexpr U16 kOne = 0x3C00;
  static constexpr unsigned kDroppedBits = 13;
  static constexpr U32 kBiasDifference = (127 - 15) << 23;

  static float widen(U16 half) {
    const U32 magnitude = half & 0x7FFFU;
    const U32 normal = (magnitude << kDroppedBits) + kBiasDifference;
    const auto subnormal =
        std::bit_cast<U32>(static_cast<float>(static_cast<S32>(magnitude)) * 0x1p-24F);
    const U32 finite = magnitude < 0x400 ? subnormal : normal;
    const U32 bits = (magnitude == kInfinity ? kFloatInfinity : finite) | (half & 0x8000U) << 16;
    return std::bit_cast<float>(magnitude > kInfinity ? kFloatNan : bits);
  }

  static U16 narrow(float value) {
    const auto bits = std::bit_cast<U32>(value);
    const U32 magnitude = bits & ~kFloatSign;
    const U32 lastKept = (magnitude >> kDroppedBits) & 1;
    const U32 normal = (magnitude - kBiasDifference + 0xFFF + lastKept) >> kDroppedBits;
    // Floats next to 0.5 are as far apart as subnormal halves, so this addition does the rounding.
    const U32 subnormal = std::bit_cast<U32>(std::abs(value) + 0.5F) - std::bit_cast<U32>(0.5F);
    const U32 finite = magnitude < std::bit_cast<U32>(0x1p-14F) ? subnormal : normal;
    const U32 half = (finite < kInfinity ? finite : kInfinity) | (bits & kFloatSign) >> 16;
    return static_cast<U16>(magnitude > kFloatInfinity ? kHalfNan : half);
  }
};

// The upper half of a float.
struct Bfloat {
  static constexpr U16 kInfinity = 0x7F80;
  static constexpr U16 kOne = 0x3F80;

  static float widen(U16 half) { return std::bit_cast<float>(U32{half} << 16); }

  static U16 narrow(float value) {
    const auto bits = std::bit_cast<U32>(value);
    const U32 rounded = (bits + 0x7FFF + ((bits >> 16) & 1)) >> 16;
    return static_cast<U16>(std::isnan(value) ? kHalfNan : rounded);
  }
};

}  // namespace drylaunch::semantics

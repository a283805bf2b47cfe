// Counting, finding, extracting and permuting bits.
#include <algorithm>
#include <array>
#include <bit>
#include <type_traits>

#include "semantics/translation.hpp"

namespace drylaunch::semantics {
namespace {

constexpr U32 kNotFound = 0xFFFFFFFF;

template <typename T>
T lowMask(U32 count) {
  return count < kBits<T> ? (T{1} << count) - 1 : ~T{0};
}

template <typename T>
U32 countOnes(T a) {
  return static_cast<U32>(std::popcount(a));
}
template <typename T>
U32 countLeadingZeros(T a) {
  return static_cast<U32>(std::countl_zero(a));
}

struct BitSearch {
  bool isSigned;
  bool givesShift;
};

template <typename T>
U32 findTopBit(BitSearch search, T a) {
  const T bits = search.isSigned && a >> (kBits<T> - 1) != 0 ? ~a : a;
  const U32 zeros = countLeadingZeros(bits);
  if (bits == 0) {
    return kNotFound;
  }
  return search.givesShift ? zeros : kBits<T> - 1 - zeros;
}

U32 findNthBit(U32 mask, U32 base, S32 offset) {
  if (offset == 0) {
    return base < 32 && (mask >> base & 1) != 0 ? base : kNotFound;
  }
  const S32 step = offset > 0 ? 1 : -1;
  for (U32 position = base; position < 32; position += static_cast<U32>(step)) {
    offset -= (mask >> position & 1) != 0 ? step : 0;
    if (offset == 0) {
      return position;
    }
  }
  return kNotFound;
}

template <typename T>
T reverse(T a) {
  constexpr int kLevels = std::countr_zero(kBits<T>);
#pragma GCC unroll 6
  for (int level = 0; level < kLevels; ++level) {
    const unsigned span = 1U << level;
    const T lower = ~T{0} / ((T{1} << span) + 1);  // runs of `span` ones and zeros in turn
    a = (a & lower) << span | (a >> span & lower);
  }
  return a;
}

// The 32-bit forms look only at the low byte of a position or length.
template <typename T>
U32 fieldBound(U32 given) {
  return std::min(kBits<T> == 32 ? given & 0xFF : given, kBits<T>);
}

template <typename T>
T extractField(T a, U32 start, U32 length) {
  using Bits = std::make_unsigned_t<T>;
  const U32 first = fieldBound<T>(start);
  const U32 end = std::min(first + fieldBound<T>(length), kBits<T>);
  if constexpr (std::is_signed_v<T>) {
    const auto topAligned = static_cast<T>(static_cast<Bits>(a) << ((kBits<T> - end) % kBits<T>));
    const T field = topAligned >> std::min(kBits<T> - end + first, kBits<T> - 1);
    return fieldBound<T>(length) == 0 ? 0 : field;
  } else {
    return (a >> (first % kBits<T>)) & lowMask<T>(end - first);
  }
}

template <typename T>
T insertField(T a, T b, U32 start, U32 length) {
  const U32 first = fieldBound<T>(start);
  const T mask = lowMask<T>(first + fieldBound<T>(length)) & ~lowMask<T>(first);
  return (b & ~mask) | (a << (first % kBits<T>)&mask);
}

U32 boundedCount(bool clamps, U32 count) { return clamps ? std::min(count, 32U) : count % 32; }

template <typename T>
T extendFrom(bool clamps, T a, U32 count) {
  return extractField(a, 0, boundedCount(clamps, count));
}

U32 fieldMask(bool clamps, U32 start, U32 length) {
  return insertField(~0U, 0U, boundedCount(clamps, start), boundedCount(clamps, length));
}

// Each nibble of `selectors` picks one of the eight bytes, or with its top bit that byte's sign.
U32 permute(U32 a, U32 b, U32 selectors) {
  U32 result = 0;
#pragma GCC unroll 4
  for (unsigned i = 0; i < 4; ++i) {
    const U32 selector = selectors >> (4 * i);
    const U32 byte = ((selector & 4) != 0 ? b : a) >> (8 * (selector & 3)) & 0xFF;
    result |= ((selector & 8) != 0 ? (byte >> 7) * 0xFF : byte) << (8 * i);
  }
  return result;
}

using SelectorTable = std::array<U16, 4>;

U32 permuteByMode(SelectorTable table, U32 a, U32 b, U32 c) { return permute(a, b, table[c % 4]); }

const Operation& permutationOf(Translation& t) {
  static constexpr auto kModes = std::to_array<std::pair<Modifier, SelectorTable>>({
      {Modifier::F4e, {0x3210, 0x4321, 0x5432, 0x6543}},
      {Modifier::B4e, {0x5670, 0x6701, 0x7012, 0x0123}},
      {Modifier::Rc8, {0x0000, 0x1111, 0x2222, 0x3333}},
      {Modifier::Ecl, {0x3210, 0x3211, 0x3222, 0x3333}},
      {Modifier::Ecr, {0x0000, 0x1110, 0x2210, 0x3210}},
      {Modifier::Rc16, {0x1010, 0x3232, 0x1010, 0x3232}},
  });
  for (const auto& [mode, table] : kModes) {
    if (t.take(mode)) {
      return configured<permuteByMode>(table, rearranging(2));
    }
  }
  return bytePermutation();
}

bool takeClamp(Translation& t) {
  const auto mode = t.takeAny({Modifier::Clamp, Modifier::Wrap});
  require(mode.has_value());
  return mode == Modifier::Clamp;
}

Value computeOnWord(Translation& t, Type type) {
  require(!isWide(type));
  const Value a = t.read(1, type);
  const Value b = t.read(2, type);
  switch (t.opcode()) {
    case Opcode::Fns: return t.apply(laneByLane<findNthBit>(), a, b, t.read(3, Type::S32));
    case Opcode::Bmsk: return t.apply(configured<fieldMask>(takeClamp(t)), a, b);
    case Opcode::Szext:
      return t.apply(ptx::isSigned(type)
                         ? configured<extendFrom<S32>>(takeClamp(t), rearranging(1))
                         : configured<extendFrom<U32>>(takeClamp(t), rearranging(1)),
                     a, b);
    default: return t.apply(permutationOf(t), a, b, t.read(3, type));
  }
}

template <typename T>
void translateAs(Translation& t, Type type) {
  switch (t.opcode()) {
    case Opcode::Popc:
      t.write(Type::U32, t.apply(vectorised<countOnes<T>>(), t.read(1, type)));
      break;
    case Opcode::Clz:
      t.write(Type::U32, t.apply(vectorised<countLeadingZeros<T>>(), t.read(1, type)));
      break;
    case Opcode::Bfind: {
      const BitSearch search{ptx::isSigned(type), t.take(Modifier::Shiftamt)};
      t.write(Type::U32, t.apply(configured<findTopBit<T>>(search), t.read(1, type)));
      break;
    }
    case Opcode::Brev:
      t.write(type, t.apply(vectorised<reverse<T>>(rearranging(1)), t.read(1, type)));
      break;
    case Opcode::Bfe:
      t.write(type, t.apply(fieldExtraction(type), t.read(1, type), t.read(2, Type::U32),
                            t.read(3, Type::U32)));
      break;
    case Opcode::Bfi:
      t.write(type, t.apply(vectorised<insertField<T>>(rearranging(2)), t.read(1, type),
                            t.read(2, type), t.read(3, Type::U32), t.read(4, Type::U32)));
      break;
    default: t.write(type, computeOnWord(t, type));
  }
}

}  // namespace

const Operation& bytePermutation() { return vectorised<permute>(rearranging(2)); }

const Operation& fieldExtraction(Type type) {
  if (isWide(type)) {
    return ptx::isSigned(type) ? laneByLane<extractField<S64>>(rearranging(1))
                               : laneByLane<extractField<U64>>(rearranging(1));
  }
  return ptx::isSigned(type) ? vectorised<extractField<S32>>(rearranging(1))
                             : vectorised<extractField<U32>>(rearranging(1));
}

void translateBitField(Translation& translation) {
  const Type type = translation.type();
  require(isInteger(type) && bitsOf(type) >= 32);
  if (isWide(type)) {
    translateAs<U64>(translation, type);
  } else {
    translateAs<U32>(translation, type);
  }
}

}  // namespace drylaunch::semantics

// Integer arithmetic.
#include <algorithm>
#include <bit>
#include <limits>
#include <type_traits>

#include "semantics/translation.hpp"

namespace drylaunch::semantics {
namespace {

__extension__ using S128 = __int128;
__extension__ using U128 = unsigned __int128;

template <typename T>
using Unsigned = std::make_unsigned_t<T>;

template <typename T>
T negate(T a) {
  return static_cast<T>(0 - static_cast<Unsigned<T>>(a));
}
template <typename T>
T absolute(T a) {
  return a < 0 ? negate(a) : a;
}
template <typename T>
T minimum(T a, T b) {
  return a < b ? a : b;
}
template <typename T>
T maximum(T a, T b) {
  return a < b ? b : a;
}

template <typename T, typename Wide>
T multiplyHigh(T a, T b) {
  return static_cast<T>((Wide{a} * Wide{b}) >> kBits<T>);
}

S32 saturate32(S64 a) {
  return static_cast<S32>(
      std::clamp<S64>(a, std::numeric_limits<S32>::min(), std::numeric_limits<S32>::max()));
}
S32 addSaturating(S32 a, S32 b) { return saturate32(S64{a} + b); }
S32 subtractSaturating(S32 a, S32 b) { return saturate32(S64{a} - b); }

// A double holds enough of a 32-bit quotient, and unlike an integer division it vectorises.
template <typename T>
T divide(T a, T b) {
  const bool mayOverflow = std::is_signed_v<T> && b == static_cast<T>(-1);
  const T divisor = b == 0 || mayOverflow ? 1 : b;
  T quotient = 0;
  if constexpr (kBits<T> == 32) {
    quotient = static_cast<T>(static_cast<double>(a) / static_cast<double>(divisor));
  } else {
    quotient = a / divisor;
  }
  quotient = mayOverflow ? negate(a) : quotient;
  return b == 0 ? static_cast<T>(-1) : quotient;
}

template <typename T>
T remainder(T a, T b) {
  const Unsigned<T> whole = static_cast<Unsigned<T>>(divide(a, b)) * static_cast<Unsigned<T>>(b);
  return b == 0 ? static_cast<T>(-1) : static_cast<T>(static_cast<Unsigned<T>>(a) - whole);
}

// Bits 0..31 or 16..47 of the product of two 24-bit numbers.
template <typename T, unsigned Shift>
U32 multiply24(U32 a, U32 b) {
  const S64 product = S64{static_cast<T>(a << 8) >> 8} * S64{static_cast<T>(b << 8) >> 8};
  return static_cast<U32>(product >> Shift);
}

struct DotProduct {
  U8 terms;      // 4 bytes of `a`, or 2 halves
  U8 firstByte;  // of `b`
  bool isSignedA;
  bool isSignedB;
};

S32 element(U32 word, unsigned index, unsigned bits, bool isSigned) {
  const U32 top = word << (32 - (bits * (index + 1)));
  return isSigned ? static_cast<S32>(top) >> (32 - bits) : static_cast<S32>(top >> (32 - bits));
}

U32 dotProduct(DotProduct form, U32 a, U32 b, U32 c) {
  for (unsigned i = 0; i < form.terms; ++i) {
    c += static_cast<U32>(element(a, i, 32 / form.terms, form.isSignedA) *
                          element(b, form.firstByte + i, 8, form.isSignedB));
  }
  return c;
}

// `make` is given a value of the C++ type in which `type` computes.
template <typename Make>
const Operation& forType(Type type, Make make) {
  if (ptx::isSigned(type)) {
    return isWide(type) ? make(S64{}) : make(S32{});
  }
  return isWide(type) ? make(U64{}) : make(U32{});
}

Value add(Translation& t, Type type, Value a, Value b) {
  return t.apply(isWide(type) ? Meaning::Add64 : Meaning::Add32, a, b);
}

Value subtract(Translation& t, Type type, Value a, Value b) {
  return t.apply(isWide(type) ? Meaning::Subtract64 : Meaning::Subtract32, a, b);
}

// The sum or difference of `a` and `b`, with the carry flag going in and out as the instruction
// says. As in the hardware, a subtraction sets the flag when it does not borrow.
Value sum(Translation& t, Type type, Value a, Value b, bool subtracts) {
  const Opcode opcode = t.opcode();
  const bool carriesIn = opcode == Opcode::Addc || opcode == Opcode::Subc || opcode == Opcode::Madc;
  const bool carriesOut = t.take(Modifier::Cc);
  if (!carriesIn && !carriesOut && t.take(Modifier::Sat)) {
    require(type == Type::S32);
    return t.apply(subtracts ? laneByLane<subtractSaturating>() : laneByLane<addSaturating>(), a,
                   b);
  }
  require(bitsOf(type) >= 32 || (!carriesIn && !carriesOut));

  const auto flag = [&](Value bit) {
    return subtracts ? t.apply(Meaning::NotPredicate, bit) : bit;
  };
  std::optional<Value> wrapped;
  const auto step = [&](Value left, Value right) {
    const Value result = subtracts ? subtract(t, type, left, right) : add(t, type, left, right);
    if (carriesOut) {
      const Operation& less = isLess(isWide(type) ? Type::U64 : Type::U32);
      const Value wraps = subtracts ? t.apply(less, left, right) : t.apply(less, result, left);
      wrapped = wrapped ? t.apply(Meaning::Or32, *wrapped, wraps) : wraps;
    }
    return result;
  };
  Value result = step(a, b);
  if (carriesIn) {
    const Value bit = flag(t.builder().readCarry());
    result = step(result, isWide(type) ? t.apply(Meaning::ZeroExtend32To64, bit) : bit);
  }
  if (wrapped) {
    t.builder().writeCarry(flag(*wrapped));
  }
  return result;
}

Value highProduct(Translation& t, Type type) {
  const Value a = t.readExtended(1, type);
  const Value b = t.readExtended(2, type);
  switch (type) {
    case Type::S32: return t.apply(vectorised<multiplyHigh<S32, S64>>(), a, b);
    case Type::U32: return t.apply(vectorised<multiplyHigh<U32, U64>>(), a, b);
    case Type::S64: return t.apply(vectorised<multiplyHigh<S64, S128>>(), a, b);
    case Type::U64: return t.apply(vectorised<multiplyHigh<U64, U128>>(), a, b);
    default: return t.half(t.apply(Meaning::Multiply32, a, b), 1);
  }
}

Value wideProduct(Translation& t, Type type) {
  require(!isWide(type));
  const Value a = t.readExtended(1, type);
  if (bitsOf(type) == 32) {
    return t.apply(
        ptx::isSigned(type) ? Meaning::MultiplyWideSigned : Meaning::MultiplyWideUnsigned, a,
        t.read(2, type));
  }
  // The compiler packs bytes this way, and only a shift tracks undefined bits one by one.
  const ptx::Operand& factor = t.operand(2);
  if (factor.kind == ptx::Operand::Kind::Integer && std::has_single_bit(factor.bits) &&
      factor.bits < 0x8000) {
    return t.apply(Meaning::ShiftLeft32, a, t.constant(std::bit_width(factor.bits) - 1));
  }
  return t.apply(Meaning::Multiply32, a, t.readExtended(2, type));
}

Value product(Translation& t, Type type, Modifier part) {
  if (t.opcode() == Opcode::Mul24 || t.opcode() == Opcode::Mad24) {
    require(bitsOf(type) == 32 && part != Modifier::Wide);
    const bool isSigned = ptx::isSigned(type);
    const Operation& low =
        isSigned ? vectorised<multiply24<S32, 0>>() : vectorised<multiply24<U32, 0>>();
    const Operation& high =
        isSigned ? laneByLane<multiply24<S32, 16>>() : laneByLane<multiply24<U32, 16>>();
    return t.apply(part == Modifier::Lo ? low : high, t.read(1, type), t.read(2, type));
  }
  if (part == Modifier::Lo) {
    return t.apply(isWide(type) ? Meaning::Multiply64 : Meaning::Multiply32, t.read(1, type),
                   t.read(2, type));
  }
  return part == Modifier::Hi ? highProduct(t, type) : wideProduct(t, type);
}

Type doubled(Type type) {
  if (bitsOf(type) == 16) {
    return ptx::isSigned(type) ? Type::S32 : Type::U32;
  }
  return ptx::isSigned(type) ? Type::S64 : Type::U64;
}

void translateMultiplication(Translation& t, Type type) {
  const auto part = t.takeAny({Modifier::Lo, Modifier::Hi, Modifier::Wide});
  require(part.has_value());
  const Type resultType = part == Modifier::Wide ? doubled(type) : type;
  Value result{};
  if (t.opcode() == Opcode::Mad && part == Modifier::Lo && !isWide(type) &&
      t.instruction().modifiers.size() == 1) {
    result = t.apply(Meaning::MultiplyAdd32, t.read(1, type), t.read(2, type), t.read(3, type));
  } else {
    result = product(t, type, *part);
    if (t.opcode() != Opcode::Mul && t.opcode() != Opcode::Mul24) {
      result = sum(t, resultType, result, t.read(3, resultType), /*subtracts=*/false);
    }
  }
  t.write(resultType, t.truncate(result, resultType));
}

Value dotProductOf(Translation& t) {
  const bool ofBytes = t.opcode() == Opcode::Dp4a;
  const bool isHigh = !ofBytes && t.take(Modifier::Hi);
  require(bitsOf(t.type()) == 32 && (ofBytes || isHigh || t.take(Modifier::Lo)));
  const DotProduct form{ofBytes ? U8{4} : U8{2}, isHigh ? U8{2} : U8{0}, ptx::isSigned(t.type(0)),
                        ptx::isSigned(t.type(1))};
  return t.apply(configured<dotProduct>(form), t.read(1, Type::B32), t.read(2, Type::B32),
                 t.read(3, Type::B32));
}

Value compute(Translation& t, Type type) {
  const auto binary = [&](const Operation& chosen) {
    return t.apply(chosen, t.readExtended(1, type), t.readExtended(2, type));
  };
  switch (t.opcode()) {
    case Opcode::Add:
    case Opcode::Addc: return sum(t, type, t.read(1, type), t.read(2, type), /*subtracts=*/false);
    case Opcode::Sub:
    case Opcode::Subc: return sum(t, type, t.read(1, type), t.read(2, type), /*subtracts=*/true);
    case Opcode::Neg: return subtract(t, type, t.constant(0, type), t.read(1, type));
    case Opcode::Abs:
      return t.apply(isWide(type) ? vectorised<absolute<S64>>() : vectorised<absolute<S32>>(),
                     t.readExtended(1, type));
    case Opcode::Min: return binary(extremum(type, /*isMaximum=*/false));
    case Opcode::Max: return binary(extremum(type, /*isMaximum=*/true));
    case Opcode::Div:
      return binary(forType(type, []<typename T>(T) -> const Operation& {
        return vectorised<divide<T>>({Flow::Divide});
      }));
    case Opcode::Rem:
      return binary(forType(type, []<typename T>(T) -> const Operation& {
        return vectorised<remainder<T>>({Flow::Divide});
      }));
    case Opcode::Sad:
      return add(t, type, t.read(3, type),
                 subtract(t, type, binary(extremum(type, /*isMaximum=*/true)),
                          binary(extremum(type, /*isMaximum=*/false))));
    default: return dotProductOf(t);
  }
}

}  // namespace

const Operation& extremum(Type type, bool isMaximum) {
  return forType(type, [&]<typename T>(T) -> const Operation& {
    return isMaximum ? vectorised<maximum<T>>() : vectorised<minimum<T>>();
  });
}

void translateInteger(Translation& translation) {
  const Type type = translation.type();
  require(isInteger(type) && bitsOf(type) >= 16);
  switch (translation.opcode()) {
    case Opcode::Mul:
    case Opcode::Mad:
    case Opcode::Madc:
    case Opcode::Mul24:
    case Opcode::Mad24: translateMultiplication(translation, type); break;
    default: translation.write(type, translation.truncate(compute(translation, type), type));
  }
}

}  // namespace drylaunch::semantics

// Floating-point arithmetic in every format.
#include <array>
#include <bit>
#include <cmath>
#include <type_traits>

#include "semantics/float_math.hpp"
#include "semantics/formats.hpp"

namespace drylaunch::semantics {
namespace {

template <typename T>
T absolute(T a) {
  return canonical(std::abs(a));
}
template <typename T>
T reciprocal(T a) {
  return canonical(1 / a);
}
template <typename T>
T squareRoot(T a) {
  return canonical(std::sqrt(a));
}

// -0 is less than +0, and a NaN loses to a number.
template <typename T, bool Maximum>
T extreme(T a, T b) {
  const auto bitsOfA = std::bit_cast<lanes::Lane<T>>(a);
  const auto bitsOfB = std::bit_cast<lanes::Lane<T>>(b);
  const T ifEqual = std::bit_cast<T>(Maximum ? bitsOfA & bitsOfB : bitsOfA | bitsOfB);
  const T ifUnequal = (Maximum ? a > b : a < b) ? a : b;
  const T ifNumber = a == b ? ifEqual : ifUnequal;
  return canonical(std::isnan(b) ? a : ifNumber);
}

template <bool Maximum>
float extremeOrNan(float a, float b) {
  return std::isunordered(a, b) ? canonical(a + b) : extreme<float, Maximum>(a, b);
}

// For the 16-bit formats. The product is exact in a double, and so is the error of the sum.
float fmaToOdd(float a, float b, float c) {
  const double product = double{a} * b;
  const double sum = product + c;
  const double partOfC = sum - product;
  return canonical(roundToOdd(sum, (product - (sum - partOfC)) + (c - partOfC)));
}

// Unlike the C library, `testp` counts zero as normal.
template <typename T>
bool isInClass(Modifier category, T a) {
  switch (category) {
    case Modifier::Finite: return std::isfinite(a);
    case Modifier::Infinite: return std::isinf(a);
    case Modifier::Number: return !std::isnan(a);
    case Modifier::Notanumber: return std::isnan(a);
    case Modifier::Normal: return std::isnormal(a) || a == 0;
    default: return std::fpclassify(a) == FP_SUBNORMAL;
  }
}

template <typename T>
const Operation& plain(Opcode opcode) {
  constexpr bool kIsDouble = std::is_same_v<T, double>;
  switch (opcode) {
    case Opcode::Add: return operation(kIsDouble ? Meaning::FusableAddF64 : Meaning::FusableAddF32);
    case Opcode::Sub:
      return operation(kIsDouble ? Meaning::FusableSubtractF64 : Meaning::FusableSubtractF32);
    case Opcode::Mul:
      return operation(kIsDouble ? Meaning::FusableMultiplyF64 : Meaning::FusableMultiplyF32);
    case Opcode::Fma: return operation(kIsDouble ? Meaning::FmaF64 : Meaning::FmaF32);
    case Opcode::Neg: return operation(kIsDouble ? Meaning::NegateF64 : Meaning::NegateF32);
    case Opcode::Abs: return vectorised<absolute<T>>();
    case Opcode::Min: return vectorised<extreme<T, false>>();
    case Opcode::Max: return vectorised<extreme<T, true>>();
    case Opcode::Div: return vectorised<floatDivide<T>>();
    case Opcode::Rcp: return vectorised<reciprocal<T>>();
    case Opcode::Sqrt: return vectorised<squareRoot<T>>();
    default: throw Unsupported();
  }
}

float multiplyFlushing(float a, float b) {
  return flushResult(floatMultiply(flush(a), flush(b)), 2 * flush(a) * flush(b));
}

float divideFlushing(float a, float b) {
  return flushResult(floatDivide(flush(a), flush(b)), 2 * flush(a) / flush(b));
}

float reciprocalFlushing(float a) { return divideFlushing(1, a); }

float fmaFlushing(float a, float b, float c) {
  return flushResult(floatFma(flush(a), flush(b), flush(c)),
                     std::fma(2 * flush(a), flush(b), 2 * flush(c)));
}

// The .ftz forms that are common or can underflow. The rest flush in steps of their own.
const Operation* flushingInOneStep(Opcode opcode) {
  switch (opcode) {
    case Opcode::Add: return &vectorised<flushing<floatAdd<float>, float, float>>();
    case Opcode::Sub: return &vectorised<flushing<floatSubtract<float>, float, float>>();
    case Opcode::Mul: return &vectorised<multiplyFlushing>();
    case Opcode::Fma: return &vectorised<fmaFlushing>();
    case Opcode::Div: return &vectorised<divideFlushing>();
    case Opcode::Rcp: return &vectorised<reciprocalFlushing>();
    default: return nullptr;
  }
}

struct Choice {
  const Operation* operation;
  bool flushesItself = false;
};

Choice choose(Translation& t, Type type, bool flushes) {
  const Opcode opcode = t.opcode() == Opcode::Mad ? Opcode::Fma : t.opcode();
  const bool isDouble = type == Type::F64;
  if (t.take(Modifier::Approx)) {
    const bool flushesItself = flushes && !is16BitFormat(type);
    return {&approximation(opcode, isDouble ? Type::F64 : Type::F32, flushesItself), flushesItself};
  }
  require(!isDouble || !flushes);
  const bool isExtremum = opcode == Opcode::Min || opcode == Opcode::Max;
  if (isExtremum && !isDouble && t.take(Modifier::PropagateNan)) {
    return {opcode == Opcode::Max ? &laneByLane<extremeOrNan<true>>()
                                  : &laneByLane<extremeOrNan<false>>()};
  }
  const std::optional<Rounding> given = t.takeRounding();
  const Rounding rounding = given.value_or(Rounding::Nearest);
  if (is16BitFormat(type)) {
    require(rounding == Rounding::Nearest);
    if (opcode == Opcode::Fma) {
      return {&vectorised<fmaToOdd>()};
    }
  }
  if (opcode == Opcode::Div && !given) {
    t.take(Modifier::Full);  // within 2 ulp, which the exact quotient is
  }
  if (const Operation* whole = flushes && type == Type::F32 ? flushingInOneStep(opcode) : nullptr) {
    return {&withRounding(*whole, rounding), true};
  }
  const Operation& chosen = isDouble ? plain<double>(opcode) : plain<float>(opcode);
  const bool isFixed = given || is16BitFormat(type) || t.instruction().has(Modifier::Sat);
  const bool isFusable = opcode == Opcode::Add || opcode == Opcode::Sub || opcode == Opcode::Mul;
  return {
      &withRounding(isFusable && isFixed ? withMeaning(chosen, Meaning::Other) : chosen, rounding)};
}

void translateArithmetic(Translation& t, Type type) {
  const bool flushes = t.take(Modifier::Ftz);
  const Choice choice = choose(t, type, flushes);
  const Operation& chosen = *choice.operation;
  const bool flushesInSteps = flushes && !choice.flushesItself;
  std::array<Value, 2> results{};
  for (unsigned element = 0; element < elementsOf(type); ++element) {
    const auto source = [&](std::size_t i) {
      return readFloat(t, i, type, element, flushesInSteps);
    };
    Value& result = results[element];
    switch (chosen.sourceCount) {
      case 1: result = t.apply(chosen, source(1)); break;
      case 2: result = t.apply(chosen, source(1), source(2)); break;
      default: result = t.apply(chosen, source(1), source(2), source(3));
    }
    result = clamped(t, result, type == Type::F64);
    result = flushesInSteps ? flushed(t, result, type) : result;
    result = is16BitFormat(type) ? narrowed(t, result, type, Rounding::Nearest) : result;
  }
  t.write(type, isPair(type) ? t.joinHalves(results[0], results[1]) : results[0]);
}

void translateTest(Translation& t, Type type) {
  using enum Modifier;
  const auto category = t.takeAny({Finite, Infinite, Number, Notanumber, Normal, Subnormal});
  require(category.has_value());
  t.write(Type::Pred, t.apply(type == Type::F64 ? configured<isInClass<double>>(*category)
                                                : configured<isInClass<float>>(*category),
                              t.read(1, type)));
}

// The sign of the first source with the magnitude of the second.
void translateCopySign(Translation& t, Type type) {
  const Meaning mask = isWide(type) ? Meaning::And64 : Meaning::And32;
  const U64 sign = U64{1} << (bitsOf(type) - 1);
  t.write(type, t.apply(isWide(type) ? Meaning::Or64 : Meaning::Or32,
                        t.apply(mask, t.read(1, type), t.constant(sign, type)),
                        t.apply(mask, t.read(2, type), t.constant(sign - 1, type))));
}

}  // namespace

void translateFloat(Translation& translation) {
  const Type type = translation.type();
  const Opcode opcode = translation.opcode();
  require(translation.instruction().types.size() == 1);
  if (opcode != Opcode::Testp && opcode != Opcode::Copysign) {
    translateArithmetic(translation, type);
    return;
  }
  require(type == Type::F32 || type == Type::F64);
  if (opcode == Opcode::Testp) {
    translateTest(translation, type);
  } else {
    translateCopySign(translation, type);
  }
}

}  // namespace drylaunch::semantics

#include "semantics/formats.hpp"

#include <cmath>

#include "semantics/float_math.hpp"
#include "semantics/half.hpp"

namespace drylaunch::semantics {
namespace {

float flushFloat(float a) { return canonical(flush(a)); }

// The bound is the least value that rounds to a normal half at full precision.
float flushHalf(float a) { return std::abs(a) < 0x1p-14F - 0x1p-26F ? std::copysign(0.0F, a) : a; }

// The nearest value, or its neighbour if that one lies on the wrong side.
template <typename Format>
U16 narrowDirected(Rounding rounding, float a) {
  const U16 nearest = Format::narrow(a);
  const float magnitude = std::abs(Format::widen(nearest));
  if (rounding == (std::signbit(a) ? Rounding::Down : Rounding::Up)) {
    return magnitude < std::abs(a) ? nearest + 1 : nearest;
  }
  return magnitude > std::abs(a) ? nearest - 1 : nearest;
}

template <typename Format>
const Operation& narrowing(Rounding rounding) {
  return rounding == Rounding::Nearest ? vectorised<Format::narrow>()
                                       : configured<narrowDirected<Format>>(rounding);
}

float relu(float a) { return a <= 0 ? 0 : a; }

}  // namespace

Value readFloat(Translation& t, std::size_t operand, Type type, unsigned element, bool flushes) {
  require(ptx::isFloat(type) && type != Type::Tf32);
  Value value = t.read(operand, type);
  value = isPair(type) ? t.half(value, element) : value;
  if (isHalf(type)) {
    value = t.apply(vectorised<Half::widen>(), value);
  } else if (isBfloat(type)) {
    value = t.apply(Meaning::ShiftLeft32, value, t.constant(16));
  }
  return flushes ? flushed(t, value, type) : value;
}

Value flushed(Translation& t, Value value, Type type) {
  require(type != Type::F64);
  return t.apply(isHalf(type) ? vectorised<flushHalf>() : vectorised<flushFloat>(), value);
}

Value narrowed(Translation& t, Value value, Type type, Rounding rounding) {
  return t.apply(isHalf(type) ? narrowing<Half>(rounding) : narrowing<Bfloat>(rounding), value);
}

Value clamped(Translation& t, Value value, bool isDouble) {
  if (t.take(Modifier::Sat)) {
    return t.apply(isDouble ? laneByLane<saturate<double>>() : vectorised<saturate<float>>(),
                   value);
  }
  return !isDouble && t.take(Modifier::Relu) ? t.apply(vectorised<relu>(), value) : value;
}

}  // namespace drylaunch::semantics

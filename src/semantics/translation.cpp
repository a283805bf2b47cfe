#include "semantics/translation.hpp"

#include <algorithm>
#include <bit>

namespace drylaunch::semantics {
namespace {

using Kind = ptx::Operand::Kind;

template <typename Narrow>
Narrow lowBits(U32 a) {
  return static_cast<Narrow>(a);
}
U16 highHalf(U32 a) { return static_cast<U16>(a >> 16); }
U32 join(U32 low, U32 high) { return (low & 0xFFFF) | high << 16; }

bool fitsLane(Type type) { return bitsOf(type) != 0 && bitsOf(type) <= 64; }

}  // namespace

Translation::Translation(const ptx::Instruction& instruction, Builder& builder)
    : instruction_(instruction), builder_(builder) {
  require(instruction.modifiers.size() <= kBits<decltype(takenModifiers_)>);
  require(instruction.space == ptx::Space::Generic);
  require(instruction.vectorLength == 1 || instruction.opcode == Opcode::Mov);
}

Type Translation::type(std::size_t index) const {
  require(index < instruction_.types.size());
  return instruction_.types[index];
}

bool Translation::isComplete() const {
  return operandsUsed_ == instruction_.operands.size() &&
         std::cmp_equal(std::popcount(takenModifiers_), instruction_.modifiers.size());
}

bool Translation::take(Modifier modifier) {
  const auto found = std::ranges::find(instruction_.modifiers, modifier);
  if (found == instruction_.modifiers.end()) {
    return false;
  }
  takenModifiers_ |= 1U << (found - instruction_.modifiers.begin());
  return true;
}

std::optional<Modifier> Translation::takeAny(std::initializer_list<Modifier> choices) {
  const auto* found = std::ranges::find_if(choices, [&](Modifier choice) { return take(choice); });
  return found == choices.end() ? std::nullopt : std::optional(*found);
}

// Both runs of rounding modifiers are declared in the order of Rounding.
std::optional<Rounding> Translation::takeRoundingFrom(Modifier nearest) {
  for (const Rounding rounding :
       {Rounding::Nearest, Rounding::TowardZero, Rounding::Down, Rounding::Up}) {
    if (take(static_cast<Modifier>(static_cast<int>(nearest) + static_cast<int>(rounding)))) {
      return rounding;
    }
  }
  return std::nullopt;
}

std::optional<Rounding> Translation::takeRounding() { return takeRoundingFrom(Modifier::Rn); }

std::optional<Rounding> Translation::takeIntegralRounding() {
  return takeRoundingFrom(Modifier::Rni);
}

const ptx::Operand& Translation::operand(std::size_t index) {
  require(index < instruction_.operands.size());
  operandsUsed_ = std::max(operandsUsed_, index + 1);
  return instruction_.operands[index];
}

Value Translation::read(const ptx::Operand& source, Type as) {
  require(source.kind >= Kind::Register && source.kind <= Kind::Symbol);
  require(fitsLane(as) && (!source.negated || as == Type::Pred));
  return builder_.read(source, as);
}

void Translation::write(const ptx::Operand& destination, Type as, Value value) {
  require(destination.kind == Kind::Register || destination.kind == Kind::Sink);
  require(fitsLane(as) && !destination.negated);
  builder_.write(destination, as, value);
}

Value Translation::constant(std::uint64_t bits, Type as) {
  return isWide(as) ? builder_.constant(bits, Width::Bits64)
                    : builder_.constant(static_cast<U32>(bits), Width::Bits32);
}

Value Translation::extend(Value value, Type from) {
  if (from == Type::S8) {
    return apply(Meaning::SignExtend8To32, value);
  }
  return from == Type::S16 ? apply(Meaning::SignExtend16To32, value) : value;
}

Value Translation::truncate(Value value, Type to) {
  switch (bitsOf(to)) {
    case 8: return apply(vectorised<lowBits<U8>>(rearranging(1)), value);
    case 16: return apply(vectorised<lowBits<U16>>(rearranging(1)), value);
    default: return value;
  }
}

Value Translation::half(Value word, unsigned which) {
  return which == 0 ? truncate(word, Type::B16) : apply(vectorised<highHalf>(rearranging(1)), word);
}

Value Translation::joinHalves(Value low, Value high) {
  return apply(vectorised<join>(rearranging(2)), low, high);
}

}  // namespace drylaunch::semantics

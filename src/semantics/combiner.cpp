// What `atom`, `red` and `redux` compute.
#include "semantics/float_math.hpp"
#include "semantics/half.hpp"
#include "semantics/translation.hpp"

namespace drylaunch::semantics {
namespace {

template <typename T>
T exchange(T /*old*/, T b) {
  return b;
}
template <typename T>
T compareAndSwap(T old, T b, T c) {
  return old == b ? c : old;
}
U32 increment(U32 old, U32 limit) { return old >= limit ? 0 : old + 1; }
U32 decrement(U32 old, U32 limit) { return old == 0 || old > limit ? limit : old - 1; }

template <typename Format>
U16 addNarrow(U16 old, U16 b) {
  return Format::narrow(Format::widen(old) + Format::widen(b));
}

template <typename Format>
U32 addPair(U32 old, U32 b) {
  const auto sum = [&](unsigned shift) {
    return U32{addNarrow<Format>(static_cast<U16>(old >> shift), static_cast<U16>(b >> shift))};
  };
  return sum(16) << 16 | sum(0);
}

const Operation* addition(Type type, ptx::Space space) {
  switch (type) {
    case Type::U32:
    case Type::S32: return &operation(Meaning::Add32);
    case Type::U64:
    case Type::S64: return &operation(Meaning::Add64);
    case Type::F16: return &laneByLane<addNarrow<Half>>();
    case Type::Bf16: return &laneByLane<addNarrow<Bfloat>>();
    case Type::F16x2: return &laneByLane<addPair<Half>>();
    case Type::Bf16x2: return &laneByLane<addPair<Bfloat>>();
    case Type::F64: return &withMeaning(operation(Meaning::FusableAddF64), Meaning::Other);
    case Type::F32:
      // The adder at global memory flushes subnormals. A generic address is taken to be global.
      return space == ptx::Space::Shared
                 ? &withMeaning(operation(Meaning::FusableAddF32), Meaning::Other)
                 : &vectorised<flushing<floatAdd<float>, float, float>>();
    default: return nullptr;
  }
}

const Operation* onWords(Modifier action, Type type) {
  const bool wide = isWide(type);
  switch (action) {
    case Modifier::And: return &operation(wide ? Meaning::And64 : Meaning::And32);
    case Modifier::Or: return &operation(wide ? Meaning::Or64 : Meaning::Or32);
    case Modifier::Xor: return &exclusiveOr(type);
    case Modifier::Min:
    case Modifier::Max: return &extremum(type, action == Modifier::Max);
    case Modifier::Inc: return wide ? nullptr : &laneByLane<increment>();
    case Modifier::Dec: return wide ? nullptr : &laneByLane<decrement>();
    case Modifier::Exch:
      return wide ? &laneByLane<exchange<U64>>(rearranging(2))
                  : &laneByLane<exchange<U32>>(rearranging(2));
    case Modifier::Cas:
      return wide ? &laneByLane<compareAndSwap<U64>>() : &laneByLane<compareAndSwap<U32>>();
    default: return nullptr;
  }
}

}  // namespace

const Operation* combiner(const ptx::Instruction& instruction) {
  const Opcode opcode = instruction.opcode;
  const Type type = instruction.type();
  if ((opcode != Opcode::Atom && opcode != Opcode::Red && opcode != Opcode::Redux) ||
      instruction.vectorLength != 1 || instruction.has(Modifier::Unknown)) {
    return nullptr;
  }
  if (instruction.has(Modifier::Add)) {
    return addition(type, instruction.space);
  }
  if (type == Type::B16 && instruction.has(Modifier::Cas)) {
    return &laneByLane<compareAndSwap<U16>>();
  }
  if (isInteger(type) && bitsOf(type) >= 32) {
    for (const Modifier modifier : instruction.modifiers) {
      if (const Operation* found = onWords(modifier, type)) {
        return found;
      }
    }
  }
  return nullptr;
}

}  // namespace drylaunch::semantics

// Barriers, fences, and what the lanes of a warp do together.
#include "engine/lower/lowering.hpp"

namespace drylaunch::engine {
namespace {

using ir::Op;
using ir::Width;
using ptx::Modifier;
using ptx::Type;

// The position of the first of `modifiers` that the instruction has, or their number.
std::uint8_t choice(const ptx::Instruction& instruction,
                    std::initializer_list<Modifier> modifiers) {
  std::uint8_t position = 0;
  for (const Modifier modifier : modifiers) {
    if (instruction.has(modifier)) break;
    ++position;
  }
  return position;
}

}  // namespace

void Lowering::lowerBarrier(const ptx::Instruction& instruction) {
  if (instruction.has(Modifier::Unknown) || instruction.has(Modifier::Cluster)) refuse();
  if (instruction.has(Modifier::Warp))
    return emit({.op = Op::WarpSync}, {get(operand(0), Type::B32)});

  const ir::Instruction barrier{
      .op = Op::Barrier,
      .variant =
          choice(instruction, {Modifier::Sync, Modifier::Arrive, Modifier::Popc, Modifier::And}),
      .aligned = instruction.opcode == ptx::Opcode::Bar || instruction.has(Modifier::Aligned)};
  const bool reduces = barrier.variant >= static_cast<std::uint8_t>(ir::BarrierKind::Count);
  const std::size_t first = reduces ? 1 : 0;
  const bool counted = instruction.operands.size() == (reduces ? 4 : 2);
  const ValueId zero = function_.constant(0, Width::Bits32);
  const ValueId number = get(operand(first), Type::U32);
  const ValueId count = counted ? get(operand(first + 1), Type::U32) : zero;
  if (!reduces) return emit(barrier, {number, count, zero});
  const ValueId predicate = get(operand(counted ? 3 : 2), Type::Pred);
  if (ptx::sizeOf(instruction.type()) == 0) refuse();
  set(operand(0), instruction.type(), emitFor(Width::Bits32, barrier, {number, count, predicate}));
}

void Lowering::lowerFence(const ptx::Instruction& instruction) {
  if (instruction.has(Modifier::Proxy)) return;
  if (instruction.has(Modifier::Unknown)) refuse();
  ir::Instruction fence{.op = Op::Fence};
  fence.memory.scope =
      instruction.has(Modifier::Cta) ? checks::Scope::Block : checks::Scope::Device;
  emit(fence);
}

// The forms from before Volta have no mask, and mean the lanes that are active.
ir::ValueId Lowering::memberMask(const ptx::Instruction& instruction, std::size_t index) {
  if (instruction.has(Modifier::Sync)) return get(operand(index), Type::B32);
  return emitFor(Width::Bits32, {.op = Op::ActiveMask});
}

// For a destination of the form `d` or `d|p`.
void Lowering::emitWithPredicate(ir::Instruction collective,
                                 std::initializer_list<ValueId> sources) {
  const ptx::Operand& target = operand(0);
  const bool paired = target.kind == ptx::Operand::Kind::Pair;
  collective.addResult(function_.newValue(Width::Bits32));
  if (paired) collective.addResult(function_.newValue(Width::Bits32));
  emit(collective, sources);
  set(paired ? target.elements.at(0) : target, Type::B32, collective.results[0]);
  if (paired) set(target.elements.at(1), Type::Pred, collective.results[1]);
}

void Lowering::lowerShuffle(const ptx::Instruction& instruction) {
  emitWithPredicate(
      {.op = Op::Shuffle,
       .variant = choice(instruction, {Modifier::Up, Modifier::Down, Modifier::Bfly})},
      {memberMask(instruction, 4), get(operand(1), Type::B32), get(operand(2), Type::B32),
       get(operand(3), Type::B32)});
}

void Lowering::lowerVote(const ptx::Instruction& instruction) {
  const ValueId result =
      emitFor(Width::Bits32,
              {.op = Op::Vote,
               .variant = choice(instruction, {Modifier::All, Modifier::Any, Modifier::Uni})},
              {memberMask(instruction, 2), get(operand(1), Type::Pred)});
  set(operand(0), instruction.has(Modifier::Ballot) ? Type::B32 : Type::Pred, result);
}

void Lowering::lowerMatch(const ptx::Instruction& instruction) {
  emitWithPredicate({.op = Op::Match, .variant = choice(instruction, {Modifier::Any})},
                    {memberMask(instruction, 2), get(operand(1), instruction.type())});
}

void Lowering::lowerReduce(const ptx::Instruction& instruction) {
  const semantics::Operation* const combine = semantics::combiner(instruction);
  if (combine == nullptr) refuse();
  set(operand(0), Type::B32,
      emitFor(Width::Bits32, {.op = Op::Reduce, .operation = combine},
              {memberMask(instruction, 2), get(operand(1), Type::B32)}));
}

}  // namespace drylaunch::engine

// Applies an operation to the active lanes.
#pragma once

#include "engine/exec/context.hpp"

namespace drylaunch::engine {

// Gives the result its taint. Must come first, since the result may replace a source.
void propagateTaint(const Context& context, const ir::Instruction& instruction);

inline void compute(const Context& context, const ir::Instruction& instruction) {
  const semantics::Operation& operation = *instruction.operation;
  Register& result = context.result(instruction);
  std::array<std::uint64_t, semantics::kMaxSources> bits;
  semantics::WarpOperands operands;
  bool uniform = true;
  bool clean = result.taint.empty() && operation.flow != semantics::Flow::Divide;
  for (unsigned index = 0; index < instruction.sourceCount; ++index) {
    const Register& source = context.source(instruction, index);
    uniform &= source.uniform();
    clean &= source.taint.empty();
    bits[index] = source.uniformBits();
    operands.sources[index] = source.rows();
    operands.strides[index] = source.stride();
  }
  if (!clean) [[unlikely]] {
    propagateTaint(context, instruction);
  }

  const Active& active = context.active;
  const bool spare = context.spares(instruction);
  if (uniform) return result.assign(operation.scalar(operation, bits.data()), active, spare);
  const bool staged = spare && !active.wholeWarps;
  operands.result = staged ? context.core.scratch.staging.data() : result.overwrite(spare);
  operation.warps(operation, operands, active.warps);
  if (staged) result.assign(operands.result, active, true);
}

}  // namespace drylaunch::engine

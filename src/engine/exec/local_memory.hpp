// Accesses to local variables whose address is taken or that are indexed.
#pragma once

#include "engine/exec/context.hpp"

namespace drylaunch::engine {

// The variable in whose range an address of the local window lies, or null.
[[nodiscard]] inline LocalVariable* localAt(Gang& gang, Address address) {
  const std::uint64_t index = localVariableAt(address);
  return index < gang.locals().size() ? &gang.locals()[index] : nullptr;
}

[[nodiscard]] inline Target targetOf(const LocalVariable& local) {
  return {.kind = Target::Kind::Local,
          .start = local.address,
          .size = local.declared->size,
          .local = local.declared};
}

// A load or a store whose addresses are sound. The last three are as in Transfer.
void accessLocal(const Context& context, const ir::Instruction& instruction, LocalVariable& local,
                 const Active& active, Address first, const Offsets* offsets, bool spare);

void resetLocal(const Context& context, const ir::Instruction& instruction);

// Some bytes of one lane, at most 8 and within the variable.
struct LaneBytes {
  std::uint64_t value = 0;
  Undefined undefined;
};
[[nodiscard]] LaneBytes readLane(const LocalVariable& local, unsigned lane, Address address,
                                 unsigned bytes);

}  // namespace drylaunch::engine

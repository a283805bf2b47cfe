// Finds the loops in which a thread may be waiting for another.
#pragma once

#include "engine/ir/ir.hpp"

namespace drylaunch::engine::ir {

// Sets Instruction::edges on every edge that closes a loop:
//   Poll   the loop's branches depend on what other threads write, so they must get their turn;
//   Wait   it never ends unless memory changes;
//   Delay  neither, but it lies within such a loop;
//   Loop   any other.
// Also makes each volatile read that only polls a strong one, and likewise a plain read that is
// only the first guess of a compare-and-swap. Sets MemoryAccess::drawsTicket.
// Takes the kernel and then all that it calls, in SSA form.
void markPolling(std::span<Function> functions);

}  // namespace drylaunch::engine::ir

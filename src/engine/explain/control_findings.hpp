// Findings about instructions that end a thread or the launch.
#pragma once

#include <string>

#include "engine/exec/context.hpp"

namespace drylaunch::engine {

// These stop the launch.
void reportAssertion(const Context& context, const ir::Instruction& instruction,
                     const std::string& condition);
void reportTrap(const Context& context, const ir::Instruction& instruction);
void reportStackOverflow(const Context& context, const ir::Instruction& instruction,
                         unsigned depth);
void reportUnsupported(const Context& context, const ir::Instruction& instruction);

void reportBadCall(const Context& context, const ir::Instruction& instruction,
                   const LaneMask& lanes, Address address);
// `free` in a kernel. `allocation` is null if the address belongs to none.
void reportBadFree(const Context& context, const ir::Instruction& instruction, unsigned lane,
                   memory::Allocation* allocation, Address address);
// `problem` completes "`printf` in kernel `k` ...".
void reportBadPrintf(const Context& context, const ir::Instruction& instruction, unsigned lane,
                     const std::string& problem, const std::string& help);

}  // namespace drylaunch::engine

#include <algorithm>

#include "engine/ir/control_flow.hpp"
#include "engine/passes/passes.hpp"

namespace drylaunch::engine::ir {

// Operations never trap, so one may move to where it runs even if the loop's body does not.
void hoistInvariants(Function& function) {
  const ControlFlow flow(function);
  std::vector<BlockId> home(function.values.size(), 0);

  const auto bestHome = [&](const Instruction& instruction, BlockId block) {
    for (auto loop = flow.loopOf(block); loop != kNone; loop = flow.loops()[loop].parent) {
      const auto changesInLoop = [&](ValueId value) { return flow.contains(loop, home[value]); };
      if (std::ranges::any_of(instruction.used(), changesInLoop)) break;
      const BlockId before = flow.dominatorOf(flow.loops()[loop].header);
      if (flow.loopOf(before) == flow.loops()[loop].parent) block = before;
    }
    return block;
  };

  for (BlockId block = 0; block < function.blocks.size(); ++block) {
    for (const Phi& phi : function.blocks[block].phis) home[phi.result] = block;
    std::vector<Instruction>& code = function.blocks[block].code;
    std::size_t kept = 0;
    for (const Instruction& instruction : code) {
      const BlockId target = instruction.op == Op::Compute ? bestHome(instruction, block) : block;
      for (const ValueId result : instruction.defined()) home[result] = target;
      if (target == block) {
        code[kept++] = instruction;
      } else {
        std::vector<Instruction>& before = function.blocks[target].code;
        before.insert(before.end() - 1, instruction);
      }
    }
    code.resize(kept);
  }
}

}  // namespace drylaunch::engine::ir

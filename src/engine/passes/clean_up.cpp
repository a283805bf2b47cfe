#include <algorithm>

#include "engine/ir/control_flow.hpp"
#include "engine/passes/passes.hpp"

namespace drylaunch::engine::ir {

void mergeBlocks(Function& function) {
  const auto sources = predecessors(function);
  for (BlockId id = 0; id < function.blocks.size(); ++id) {
    std::vector<Instruction>& code = function.blocks[id].code;
    while (!code.empty() && code.back().op == Op::Jump) {
      const BlockId nextId = code.back().targets[0];
      if (sources[nextId].size() != 1) break;
      Block next = std::move(function.blocks[nextId]);
      function.blocks[nextId] = {};
      code.pop_back();
      for (const Phi& phi : next.phis) {
        Emitter(function, code, 0).assign(phi.result, phi.inputs.front().value);
      }
      code.insert(code.end(), next.code.begin(), next.code.end());
      for (const BlockId successor : next.successors()) {
        for (Phi& phi : function.blocks[successor].phis) {
          for (Phi::Input& input : phi.inputs) {
            if (input.from == nextId) input.from = id;
          }
        }
      }
    }
  }
  sortBlocks(function);
}

void removeDeadCode(Function& function) {
  const auto definition = definitions(function);
  std::vector<const Phi*> phiOf(function.values.size());
  std::vector<bool> live(function.values.size());
  std::vector<ValueId> pending;
  const auto need = [&](ValueId value) {
    if (!live[value]) pending.push_back(value);
    live[value] = true;
  };
  for (const Block& block : function.blocks) {
    for (const Phi& phi : block.phis) phiOf[phi.result] = &phi;
    for (const Instruction& instruction : block.code) {
      if (instruction.op != Op::Compute) std::ranges::for_each(instruction.used(), need);
    }
  }
  while (!pending.empty()) {
    const ValueId value = pending.back();
    pending.pop_back();
    if (definition[value] != nullptr) std::ranges::for_each(definition[value]->used(), need);
    if (phiOf[value] == nullptr) continue;
    for (const Phi::Input& input : phiOf[value]->inputs) need(input.value);
  }

  for (Block& block : function.blocks) {
    std::erase_if(block.phis, [&](const Phi& phi) { return !live[phi.result]; });
    std::erase_if(block.code, [&](const Instruction& instruction) {
      return instruction.op == Op::Compute && !live[instruction.results[0]];
    });
    for (Instruction& instruction : block.code) {
      if (instruction.op == Op::Atomic && !live[instruction.results[0]])
        instruction.resultCount = 0;
    }
  }
}

}  // namespace drylaunch::engine::ir

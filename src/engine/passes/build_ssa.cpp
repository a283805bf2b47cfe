// Phis go on the iterated dominance frontiers of the assignments; then one walk of the dominator
// tree renames.
#include <algorithm>
#include <utility>

#include "engine/ir/control_flow.hpp"
#include "engine/passes/passes.hpp"

namespace drylaunch::engine::ir {
namespace {

class SsaBuilder {
 public:
  explicit SsaBuilder(Function& function)
      : function_(function),
        flow_(function),
        phiVariables_(function.blocks.size()),
        current_(function.values.size(), kNone) {}

  void run() {
    placePhis();
    struct Open {
      BlockId block;
      std::size_t undoSize;
    };
    std::vector<Open> open;
    for (const BlockId block : flow_.dominatorOrder()) {
      for (; !open.empty() && !flow_.dominates(open.back().block, block); open.pop_back()) {
        for (; undo_.size() > open.back().undoSize; undo_.pop_back()) {
          current_[undo_.back().first] = undo_.back().second;
        }
      }
      open.push_back({.block = block, .undoSize = undo_.size()});
      rename(block);
    }
  }

 private:
  [[nodiscard]] bool isVariable(ValueId value) const {
    return function_.values[value].source == Source::Variable;
  }

  [[nodiscard]] std::vector<std::vector<BlockId>> frontiers() const {
    std::vector<std::vector<BlockId>> table(function_.blocks.size());
    for (BlockId block = 1; block < table.size(); ++block) {
      for (BlockId runner : flow_.predecessorsOf(block)) {
        for (; runner != flow_.dominatorOf(block); runner = flow_.dominatorOf(runner)) {
          if (!table[runner].empty() && table[runner].back() == block) break;
          table[runner].push_back(block);
        }
      }
    }
    return table;
  }

  // The assignments, by variable, of variables that some block reads before it assigns them.
  [[nodiscard]] std::vector<std::pair<ValueId, BlockId>> crossingAssignments() const {
    std::vector<BlockId> lastAssigned(function_.values.size(), kNone);
    std::vector<bool> crosses(function_.values.size());
    std::vector<std::pair<ValueId, BlockId>> assignments;
    for (BlockId block = 0; block < function_.blocks.size(); ++block) {
      for (const Instruction& instruction : function_.blocks[block].code) {
        for (const ValueId value : instruction.used()) {
          if (lastAssigned[value] != block) crosses[value] = true;
        }
        for (const ValueId value : instruction.defined()) {
          if (isVariable(value) && std::exchange(lastAssigned[value], block) != block) {
            assignments.emplace_back(value, block);
          }
        }
      }
    }
    std::erase_if(assignments, [&](const auto& entry) { return !crosses[entry.first]; });
    std::ranges::sort(assignments);
    return assignments;
  }

  void placePhis() {
    const auto frontier = frontiers();
    std::vector<ValueId> lastPhi(function_.blocks.size(), kNone);
    std::vector<BlockId> pending;
    for (const auto& [variable, assigned] : crossingAssignments()) {
      pending.push_back(assigned);
      while (!pending.empty()) {
        const BlockId block = pending.back();
        pending.pop_back();
        for (const BlockId join : frontier[block]) {
          if (std::exchange(lastPhi[join], variable) == variable) continue;
          function_.blocks[join].phis.push_back(
              {.result = function_.newValue(function_.values[variable].width), .inputs = {}});
          phiVariables_[join].push_back(variable);
          pending.push_back(join);
        }
      }
    }
  }

  // The phis that this run added, which stand last.
  [[nodiscard]] std::span<Phi> newPhis(BlockId block) {
    return std::span(function_.blocks[block].phis).last(phiVariables_[block].size());
  }

  [[nodiscard]] ValueId valueOf(ValueId variable) const {
    return current_[variable] != kNone ? current_[variable]
                                       : static_cast<ValueId>(function_.values[variable].payload);
  }

  void assign(ValueId variable, ValueId value) {
    undo_.emplace_back(variable, std::exchange(current_[variable], value));
  }

  // Variables are only assigned by copies, which vanish here.
  void rename(BlockId id) {
    for (std::size_t index = 0; index < phiVariables_[id].size(); ++index) {
      assign(phiVariables_[id][index], newPhis(id)[index].result);
    }
    std::vector<Instruction>& code = function_.blocks[id].code;
    std::size_t kept = 0;
    for (Instruction& instruction : code) {
      for (ValueId& value : instruction.used()) {
        if (isVariable(value)) value = valueOf(value);
      }
      if (instruction.resultCount == 1 && isVariable(instruction.results[0])) {
        assign(instruction.results[0], instruction.sources[0]);
      } else {
        code[kept++] = instruction;
      }
    }
    code.resize(kept);

    BlockId previous = kNone;
    for (const BlockId successor : function_.blocks[id].successors()) {
      if (std::exchange(previous, successor) == successor) continue;
      for (std::size_t index = 0; index < phiVariables_[successor].size(); ++index) {
        newPhis(successor)[index].inputs.push_back(
            {.from = id, .value = valueOf(phiVariables_[successor][index])});
      }
    }
  }

  Function& function_;
  ControlFlow flow_;
  std::vector<std::vector<ValueId>> phiVariables_;
  std::vector<ValueId> current_;
  std::vector<std::pair<ValueId, ValueId>> undo_;
};

}  // namespace

void buildSsa(Function& function) {
  sortBlocks(function);
  SsaBuilder(function).run();
}

}  // namespace drylaunch::engine::ir

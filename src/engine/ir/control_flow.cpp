#include "engine/ir/control_flow.hpp"

#include <algorithm>
#include <utility>

namespace drylaunch::engine::ir {

void sortBlocks(Function& function) {
  std::vector<BlockId> order;
  std::vector<bool> seen(function.blocks.size());
  std::vector<std::pair<BlockId, unsigned>> stack{{0, 0}};
  seen[0] = true;
  while (!stack.empty()) {
    auto& [block, next] = stack.back();
    const auto successors = function.blocks[block].successors();
    if (next == successors.size()) {
      order.push_back(block);
      stack.pop_back();
      continue;
    }
    const BlockId successor = successors[next++];
    if (!seen[successor]) stack.emplace_back(successor, 0);
    seen[successor] = true;
  }
  std::ranges::reverse(order);
  reorderBlocks(function, order);
}

void reorderBlocks(Function& function, const std::vector<BlockId>& order) {
  std::vector<BlockId> renamed(function.blocks.size(), kNone);
  std::vector<Block> blocks;
  blocks.reserve(order.size());
  for (const BlockId old : order) {
    renamed[old] = static_cast<BlockId>(blocks.size());
    blocks.push_back(std::move(function.blocks[old]));
  }
  for (Block& block : blocks) {
    for (BlockId& target : block.code.back().successors()) target = renamed[target];
  }
  for (BlockId id = 0; id < blocks.size(); ++id) {
    for (Phi& phi : blocks[id].phis) {
      for (Phi::Input& input : phi.inputs) input.from = renamed[input.from];
      std::erase_if(phi.inputs, [&](const Phi::Input& input) {
        return input.from == kNone || std::ranges::count(blocks[input.from].successors(), id) == 0;
      });
    }
  }
  function.blocks = std::move(blocks);
}

std::vector<std::vector<BlockId>> predecessors(const Function& function) {
  std::vector<std::vector<BlockId>> table(function.blocks.size());
  for (BlockId block = 0; block < table.size(); ++block) {
    for (const BlockId successor : function.blocks[block].successors()) {
      if (table[successor].empty() || table[successor].back() != block) {
        table[successor].push_back(block);
      }
    }
  }
  return table;
}

ControlFlow::ControlFlow(const Function& function) : predecessors_(predecessors(function)) {
  findDominators();
  findLoops();
}

std::vector<BlockId> ControlFlow::dominatorOrder() const {
  std::vector<BlockId> order(treeIndex_.size());
  for (BlockId block = 0; block < order.size(); ++block) order[treeIndex_[block]] = block;
  return order;
}

bool ControlFlow::contains(std::uint32_t loop, BlockId block) const {
  std::uint32_t around = loopOf_[block];
  while (around != kNone && around != loop) around = loops_[around].parent;
  return around == loop;
}

// Iterates to a fixed point. In reverse postorder a dominator always has the lower number.
void ControlFlow::findDominators() {
  const auto count = static_cast<BlockId>(predecessors_.size());
  dominators_.assign(count, kNone);
  dominators_[0] = 0;
  for (bool changed = true; std::exchange(changed, false);) {
    for (BlockId block = 1; block < count; ++block) {
      BlockId common = kNone;
      for (BlockId other : predecessors_[block]) {
        if (dominators_[other] == kNone) continue;
        while (common != kNone && common != other) {
          BlockId& deeper = common > other ? common : other;
          deeper = dominators_[deeper];
        }
        common = other;
      }
      changed |= std::exchange(dominators_[block], common) != common;
    }
  }

  treeSize_.assign(count, 1);
  for (BlockId block = count; block-- > 1;) treeSize_[dominators_[block]] += treeSize_[block];
  treeIndex_.assign(count, 0);
  std::vector<std::uint32_t> nextChild(count, 1);
  for (BlockId block = 1; block < count; ++block) {
    const BlockId parent = dominators_[block];
    treeIndex_[block] = treeIndex_[parent] + nextChild[parent];
    nextChild[parent] += treeSize_[block];
  }
}

// Outer loops come first, so an inner loop overwrites `loopOf_` for its blocks.
void ControlFlow::findLoops() {
  loopOf_.assign(predecessors_.size(), kNone);
  for (BlockId header = 0; header < predecessors_.size(); ++header) {
    std::vector<BlockId> pending;
    for (const BlockId latch : predecessors_[header]) {
      if (dominates(header, latch)) pending.push_back(latch);
    }
    if (pending.empty()) continue;
    const auto id = static_cast<std::uint32_t>(loops_.size());
    Loop loop{.header = header,
              .parent = loopOf_[header],
              .depth = depthOf(header) + 1,
              .blocks = {header}};
    loopOf_[header] = id;
    while (!pending.empty()) {
      const BlockId block = pending.back();
      pending.pop_back();
      if (std::exchange(loopOf_[block], id) == id) continue;
      loop.blocks.push_back(block);
      pending.insert(pending.end(), predecessors_[block].begin(), predecessors_[block].end());
    }
    loops_.push_back(std::move(loop));
  }
}

}  // namespace drylaunch::engine::ir

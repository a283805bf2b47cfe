// Dominators and loops.
#pragma once

#include <cstdint>
#include <vector>

#include "engine/ir/ir.hpp"

namespace drylaunch::engine::ir {

// Drops unreachable blocks, with the phi inputs from edges that no longer exist, and numbers the
// rest in reverse postorder.
void sortBlocks(Function& function);

// Renumbers the blocks so that `order[i]` becomes block i. Blocks not in it are dropped.
void reorderBlocks(Function& function, const std::vector<BlockId>& order);

[[nodiscard]] std::vector<std::vector<BlockId>> predecessors(const Function& function);

struct Loop {
  BlockId header = 0;
  std::uint32_t parent = kNone;
  unsigned depth = 1;
  std::vector<BlockId> blocks;  // those of inner loops too
};

// Of a function whose blocks are sorted.
class ControlFlow {
 public:
  explicit ControlFlow(const Function& function);

  [[nodiscard]] const std::vector<BlockId>& predecessorsOf(BlockId block) const {
    return predecessors_[block];
  }
  [[nodiscard]] BlockId dominatorOf(BlockId block) const { return dominators_[block]; }
  [[nodiscard]] bool dominates(BlockId above, BlockId below) const {
    return treeIndex_[below] - treeIndex_[above] < treeSize_[above];
  }
  // Every block, each followed by all that it dominates.
  [[nodiscard]] std::vector<BlockId> dominatorOrder() const;

  [[nodiscard]] const std::vector<Loop>& loops() const { return loops_; }
  // The innermost loop around a block, or kNone.
  [[nodiscard]] std::uint32_t loopOf(BlockId block) const { return loopOf_[block]; }
  [[nodiscard]] unsigned depthOf(BlockId block) const {
    return loopOf_[block] == kNone ? 0 : loops_[loopOf_[block]].depth;
  }
  [[nodiscard]] bool contains(std::uint32_t loop, BlockId block) const;

 private:
  void findDominators();
  void findLoops();

  std::vector<std::vector<BlockId>> predecessors_;
  std::vector<BlockId> dominators_;
  std::vector<std::uint32_t> treeIndex_;
  std::vector<std::uint32_t> treeSize_;
  std::vector<Loop> loops_;
  std::vector<std::uint32_t> loopOf_;
};

}  // namespace drylaunch::engine::ir

#include "engine/ir/layout.hpp"

#include <algorithm>
#include <set>

#include "engine/ir/control_flow.hpp"

namespace drylaunch::engine::ir {

void layOutBlocks(Function& function) {
  const ControlFlow flow(function);
  std::vector<std::ptrdiff_t> waitingFor(function.blocks.size());
  for (BlockId block = 0; block < waitingFor.size(); ++block) {
    waitingFor[block] = std::ranges::count_if(flow.predecessorsOf(block),
                                              [&](BlockId from) { return from < block; });
  }

  std::vector<BlockId> order;
  std::set<BlockId> ready{0};
  std::uint32_t loop = kNone;
  while (!ready.empty()) {
    const auto next =
        std::ranges::find_if(ready, [&](BlockId block) { return flow.contains(loop, block); });
    if (next == ready.end()) {
      loop = flow.loops()[loop].parent;
      continue;
    }
    const BlockId block = *next;
    ready.erase(next);
    order.push_back(block);
    loop = flow.loopOf(block);
    const auto successors = function.blocks[block].successors();
    for (const BlockId successor : std::set<BlockId>(successors.begin(), successors.end())) {
      if (successor > block && --waitingFor[successor] == 0) ready.insert(successor);
    }
  }
  reorderBlocks(function, order);
}

}  // namespace drylaunch::engine::ir

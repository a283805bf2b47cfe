// Where each value of a laid-out function is needed.
#pragma once

#include <cstdint>
#include <vector>

#include "engine/ir/ir.hpp"

namespace drylaunch::engine::ir {

// Counting through all blocks, instruction i reads at 2i and writes at 2i + 1.
struct Span {
  std::uint32_t first;
  std::uint32_t last;
};

// Sorted and disjoint.
using LiveRange = std::vector<Span>;

// The function must have no phis, and no block may write a value twice. Fixed values get no range.
[[nodiscard]] std::vector<LiveRange> liveRanges(const Function& function);

[[nodiscard]] bool overlap(const LiveRange& left, const LiveRange& right);
[[nodiscard]] LiveRange united(const LiveRange& left, const LiveRange& right);

}  // namespace drylaunch::engine::ir

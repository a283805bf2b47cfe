#include "engine/ir/live_ranges.hpp"

#include <algorithm>
#include <iterator>
#include <tuple>
#include <utility>

#include "engine/ir/control_flow.hpp"

namespace drylaunch::engine::ir {
namespace {

struct Mention {
  ValueId value;
  bool reads;
  BlockId block;
  std::uint32_t position;
};

void joinTouching(LiveRange& sorted) {
  std::size_t kept = 0;
  for (const Span span : sorted) {
    if (kept != 0 && span.first <= sorted[kept - 1].last + 1) {
      sorted[kept - 1].last = std::max(sorted[kept - 1].last, span.last);
    } else {
      sorted[kept++] = span;
    }
  }
  sorted.resize(kept);
}

}  // namespace

// From each read, walks backwards to the writes.
std::vector<LiveRange> liveRanges(const Function& function) {
  const auto sources = predecessors(function);
  std::vector<Span> extents;
  std::vector<Mention> mentions;
  std::uint32_t position = 0;
  for (BlockId block = 0; block < function.blocks.size(); ++block) {
    const std::uint32_t first = position;
    for (const Instruction& instruction : function.blocks[block].code) {
      for (const ValueId value : instruction.used()) {
        if (function.values[value].isFixed()) continue;
        mentions.push_back({.value = value, .reads = true, .block = block, .position = position});
      }
      for (const ValueId value : instruction.defined()) {
        mentions.push_back(
            {.value = value, .reads = false, .block = block, .position = position + 1});
      }
      position += 2;
    }
    extents.push_back({.first = first, .last = position - 1});
  }
  std::ranges::sort(mentions, {}, [](const Mention& m) { return std::pair(m.value, m.reads); });

  struct Marks {
    ValueId written = kNone;
    std::uint32_t writtenAt = 0;
    ValueId liveOut = kNone;
  };
  std::vector<Marks> marks(function.blocks.size());
  std::vector<LiveRange> ranges(function.values.size());
  std::vector<std::pair<BlockId, std::uint32_t>> pending;
  for (const Mention& mention : mentions) {
    const ValueId value = mention.value;
    if (!mention.reads) {
      marks[mention.block].written = value;
      marks[mention.block].writtenAt = mention.position;
      ranges[value].push_back({.first = mention.position, .last = mention.position});
      continue;
    }
    pending.emplace_back(mention.block, mention.position);
    while (!pending.empty()) {
      const auto [block, last] = pending.back();
      pending.pop_back();
      const bool writtenHere = marks[block].written == value && marks[block].writtenAt < last;
      ranges[value].push_back(
          {.first = writtenHere ? marks[block].writtenAt : extents[block].first, .last = last});
      if (writtenHere) continue;
      for (const BlockId from : sources[block]) {
        if (std::exchange(marks[from].liveOut, value) != value) {
          pending.emplace_back(from, extents[from].last);
        }
      }
    }
  }
  for (LiveRange& range : ranges) {
    std::ranges::sort(range, {}, &Span::first);
    joinTouching(range);
    range.shrink_to_fit();
  }
  return ranges;
}

bool overlap(const LiveRange& left, const LiveRange& right) {
  auto a = left.begin();
  auto b = right.begin();
  while (a != left.end() && b != right.end()) {
    if (a->first <= b->last && b->first <= a->last) return true;
    ++(a->last < b->last ? a : b);
  }
  return false;
}

LiveRange united(const LiveRange& left, const LiveRange& right) {
  LiveRange both;
  std::ranges::merge(left, right, std::back_inserter(both), {}, &Span::first, &Span::first);
  joinTouching(both);
  return both;
}

}  // namespace drylaunch::engine::ir

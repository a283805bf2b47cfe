#include "host/undefined_marks.hpp"

#include <algorithm>
#include <cstring>

#include "host/page_flags.hpp"
#include "memory/fill_pattern.hpp"

namespace drylaunch::host {
namespace {

// Marks on memory that is gone are never erased one by one, so all are dropped at this many.
constexpr std::size_t kMostMarks = 65536;

bool isUndefined(const Mark& mark, std::uintptr_t address) {
  return memory::stillUndefined(
      reinterpret_cast<const std::byte*>(address), [&](std::int64_t distance) {
        return address + distance >= mark.begin && address + distance < mark.end;
      });
}

// The next stretch of a mark within [from, limit) that is still undefined; empty if there is none.
std::pair<std::uintptr_t, std::uintptr_t> nextUndefined(const Mark& mark, std::uintptr_t from,
                                                        std::uintptr_t limit) {
  from = std::max(from, mark.begin);
  limit = std::min(limit, mark.end);
  while (from < limit && !isUndefined(mark, from)) ++from;
  std::uintptr_t end = from;
  // Deep inside the pattern, only the byte that comes into view needs a look.
  constexpr std::uintptr_t kAhead = memory::kFillPeriod - 1;
  while (end < limit && (end + kAhead >= mark.end ||
                         memory::showsFill(reinterpret_cast<const std::byte*>(end + kAhead)))) {
    ++end;
  }
  return {from, end};
}

}  // namespace

void UndefinedMarks::add(Mark mark) {
  if (mark.end - mark.begin < memory::kFillPeriod) return;
  const std::scoped_lock lock(mutex_);
  if (byEnd_.size() >= kMostMarks) byEnd_.clear();
  eraseLocked(mark.begin, mark.end);
  flagUndefined(mark.begin, mark.end - mark.begin);
  byEnd_.emplace(mark.end, std::move(mark));
}

void UndefinedMarks::eraseLocked(std::uintptr_t begin, std::uintptr_t end) {
  for (auto entry = byEnd_.upper_bound(begin);
       entry != byEnd_.end() && entry->second.begin < end;) {
    Mark& mark = entry->second;
    if (mark.begin + memory::kFillPeriod <= begin && byEnd_.size() < kMostMarks) {
      byEnd_.emplace_hint(entry, begin, mark)->second.end = begin;
    }
    if (end + memory::kFillPeriod <= mark.end) {
      mark.begin = end;
      return;
    }
    entry = byEnd_.erase(entry);
  }
  if (byEnd_.empty()) clearUndefinedFlags();
}

void UndefinedMarks::erase(std::uintptr_t begin, std::uintptr_t end) {
  if (begin == end) return;
  const std::scoped_lock lock(mutex_);
  eraseLocked(begin, end);
}

void UndefinedMarks::revealLocked(std::uintptr_t begin, std::uintptr_t end) {
  for (auto entry = byEnd_.upper_bound(begin); entry != byEnd_.end() && entry->second.begin < end;
       ++entry) {
    for (auto run = nextUndefined(entry->second, begin, end); run.first < run.second;
         run = nextUndefined(entry->second, run.second, end)) {
      std::memset(reinterpret_cast<void*>(run.first), 0, run.second - run.first);
    }
  }
  eraseLocked(begin, end);
}

void UndefinedMarks::revealZeros(std::uintptr_t begin, std::uintptr_t end) {
  if (begin == end) return;
  const std::scoped_lock lock(mutex_);
  revealLocked(begin, end);
}

std::optional<Mark> UndefinedMarks::takeIfUndefined(std::uintptr_t begin, std::uintptr_t end) {
  const std::scoped_lock lock(mutex_);
  const auto entry = byEnd_.upper_bound(begin);
  if (entry == byEnd_.end() || entry->second.begin >= end) return std::nullopt;
  if (nextUndefined(entry->second, begin, end) != std::pair(begin, end)) {
    revealLocked(begin, end);
    return std::nullopt;
  }
  Mark mark = entry->second;
  if (locate(begin) != mark.copy->object) {
    byEnd_.erase(entry);
    return std::nullopt;
  }
  // The zeros that a GPU would most likely have given keep the bug from causing others.
  const std::uint64_t present =
      accessibleBytes(reinterpret_cast<void*>(mark.begin), mark.end - mark.begin, Access::Write);
  revealLocked(mark.begin, mark.begin + present);
  return mark;
}

bool UndefinedMarks::hasOrigin(std::uintptr_t address) {
  const std::scoped_lock lock(mutex_);
  const auto entry = byEnd_.upper_bound(address);
  return entry != byEnd_.end() && entry->second.begin <= address &&
         entry->second.origin != memory::OriginId::None;
}

std::vector<memory::UndefinedRun> UndefinedMarks::runsIn(std::uintptr_t begin, std::uintptr_t end) {
  std::vector<memory::UndefinedRun> runs;
  const std::scoped_lock lock(mutex_);
  for (auto entry = byEnd_.upper_bound(begin); entry != byEnd_.end() && entry->second.begin < end;
       ++entry) {
    const Mark& mark = entry->second;
    if (mark.origin == memory::OriginId::None) continue;
    for (auto run = nextUndefined(mark, begin, end);
         run.first < run.second && runs.size() < memory::kMostRuns;
         run = nextUndefined(mark, run.second, end)) {
      runs.push_back({run.first - begin, run.second - begin, mark.origin});
    }
  }
  return runs;
}

}  // namespace drylaunch::host

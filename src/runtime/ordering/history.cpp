#include "runtime/ordering/history.hpp"

#include <algorithm>
#include <ranges>
#include <utility>

namespace drylaunch::runtime::ordering {
namespace {

using engine::Footprint;
using engine::Use;

// Among the instructions that may have touched the bytes, one that writes is the one to show.
Access accessAt(const std::shared_ptr<const Operation>& operation, const Footprint& footprint,
                bool synchronises, memory::ByteRange bytes) {
  Access access{.operation = operation,
                .use = footprint.use,
                .writes = footprint.use == Use::Write,
                .synchronises = synchronises};
  const Footprint::Site* chosen = nullptr;
  for (const Footprint::Site& site : footprint.sites) {
    if (site.hull.begin >= bytes.end || site.hull.end <= bytes.begin) continue;
    if (chosen == nullptr || (site.writes && !chosen->writes)) chosen = &site;
  }
  if (chosen != nullptr) {
    access.site = chosen->id;
    access.writes = access.writes || chosen->writes;
  }
  return access;
}

void merge(Footprint& into, const Footprint& from) {
  into.bytes.merge(from.bytes);
  for (const Footprint::Site& site : from.sites) {
    const auto same = std::ranges::find(into.sites, site.id, &Footprint::Site::id);
    if (same == into.sites.end()) {
      into.sites.push_back(site);
    } else {
      same->hull = {std::min(same->hull.begin, site.hull.begin),
                    std::max(same->hull.end, site.hull.end)};
    }
  }
}

}  // namespace

std::vector<Overlap> History::overlaps(const std::shared_ptr<const Operation>& operation,
                                       const Footprint& footprint, bool synchronises) const {
  std::vector<Overlap> found;
  const auto lanes = byAllocation_.find(footprint.allocationId);
  if (lanes == byAllocation_.end()) return found;
  const Step& step = operation->step;
  for (const auto& [lane, entries] : lanes->second) {
    if (lane == step.stamp.lane) continue;
    for (const Entry& entry : std::views::reverse(entries)) {
      if (step.before.covers(entry.operation->step.stamp)) break;
      if (footprint.use == Use::Read && entry.footprint.use == Use::Read) continue;
      const auto bytes = footprint.bytes.firstOverlap(entry.footprint.bytes);
      if (!bytes) continue;
      Overlap overlap{
          .earlier = accessAt(entry.operation, entry.footprint, entry.synchronises, *bytes),
          .later = accessAt(operation, footprint, synchronises, *bytes),
          .allocationId = footprint.allocationId,
          .bytes = *bytes};
      if (overlap.earlier.writes || overlap.later.writes) found.push_back(std::move(overlap));
    }
  }
  return found;
}

bool History::touches(std::uint64_t allocationId, memory::ByteRange bytes, const Clock& known,
                      bool readsCount) const {
  const auto lanes = byAllocation_.find(allocationId);
  if (lanes == byAllocation_.end()) return false;
  for (const auto& [lane, entries] : lanes->second) {
    for (const Entry& entry : std::views::reverse(entries)) {
      if (known.covers(entry.operation->step.stamp)) break;
      if (entry.footprint.use == Use::Read && !readsCount) continue;
      if (entry.footprint.bytes.firstOverlap(bytes)) return true;
    }
  }
  return false;
}

void History::add(std::shared_ptr<const Operation> operation, Footprint footprint,
                  bool synchronises) {
  Entries& entries = byAllocation_[footprint.allocationId][operation->step.stamp.lane];
  entries.push_back({std::move(operation), std::move(footprint), synchronises});
  ++size_;
  if (entries.size() > kExactEntries) mergeOldestRepeat(entries);
}

// The newest half stays exact. The older half then holds one entry per distinct operation at worst.
void History::mergeOldestRepeat(Entries& entries) {
  const auto exact = entries.end() - (kExactEntries / 2);
  for (auto repeat = entries.begin() + 1; repeat != exact; ++repeat) {
    const auto first = std::find_if(entries.begin(), repeat, [&](const Entry& entry) {
      return entry.footprint.use == repeat->footprint.use &&
             repeat->operation->repeats(*entry.operation);
    });
    if (first == repeat) continue;
    merge(first->footprint, repeat->footprint);
    entries.erase(repeat);
    --size_;
    return;
  }
}

void History::forgetAllocation(std::uint64_t allocationId) {
  const auto lanes = byAllocation_.find(allocationId);
  if (lanes == byAllocation_.end()) return;
  for (const auto& [lane, entries] : lanes->second) size_ -= entries.size();
  byAllocation_.erase(lanes);
}

void History::forgetCoveredBy(const Clock& horizon) {
  for (auto& [allocationId, lanes] : byAllocation_) {
    for (auto& [lane, entries] : lanes) {
      size_ -= std::erase_if(
          entries, [&](const Entry& entry) { return horizon.covers(entry.operation->step.stamp); });
    }
    std::erase_if(lanes, [](const auto& lane) { return lane.second.empty(); });
  }
  std::erase_if(byAllocation_, [](const auto& lanes) { return lanes.second.empty(); });
}

}  // namespace drylaunch::runtime::ordering

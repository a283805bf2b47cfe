#include "runtime/allocation_table.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <utility>

#include "findings/channel.hpp"
#include "findings/wording.hpp"
#include "host/watch.hpp"
#include "runtime/describe.hpp"

namespace drylaunch::runtime {
namespace {

using memory::Kind;

bool isProgramVariable(const memory::Allocation& allocation) {
  return dynamic_cast<const host::HostProvenance*>(allocation.provenance.get()) == nullptr;
}

}  // namespace

void AllocationTable::add(Record record) {
  const std::scoped_lock lock(mutex_);
  if (record.pool != 0) {
    PoolUse& use = pools_[record.pool];
    use.current += record.allocation->size;
    use.highest = std::max(use.highest, use.current);
  }
  const std::uint64_t id = record.allocation->id;
  records_.emplace(id, std::move(record));
}

std::optional<AllocationTable::Record> AllocationTable::find(std::uint64_t allocationId) const {
  const std::scoped_lock lock(mutex_);
  const auto record = records_.find(allocationId);
  if (record == records_.end()) return std::nullopt;
  return record->second;
}

std::vector<AllocationTable::Record> AllocationTable::all() const {
  const std::scoped_lock lock(mutex_);
  std::vector<Record> records;
  records.reserve(records_.size());
  for (const auto& [id, record] : records_) records.push_back(record);
  std::ranges::sort(records, {}, [](const Record& record) { return record.allocation->id; });
  return records;
}

bool AllocationTable::remove(std::uint64_t allocationId, host::CallSite site) {
  const std::scoped_lock lock(mutex_);
  const auto node = records_.extract(allocationId);
  if (!node) return false;
  const Record& record = node.mapped();
  record.provenance->setFreedAt(site);
  if (record.pool != 0) pools_[record.pool].current -= record.allocation->size;
  return true;
}

void AllocationTable::release(memory::Allocation& allocation) {
  if (allocation.kind == Kind::Registered) host::unwatchRegistered(allocation);
  memory_.release(allocation);
}

bool AllocationTable::isFreed(const memory::Allocation& allocation) const {
  if (allocation.freed) return true;
  const std::scoped_lock lock(mutex_);
  return !records_.contains(allocation.id) && !isProgramVariable(allocation);
}

PoolUse AllocationTable::poolUse(std::uintptr_t pool, bool restartHighest) {
  const std::scoped_lock lock(mutex_);
  PoolUse& use = pools_[pool];
  if (restartHighest) use.highest = use.current;
  return use;
}

void AllocationTable::releaseAll(host::CallSite site) {
  for (const Record& record : all()) {
    if (remove(record.allocation->id, site)) release(*record.allocation);
  }
}

void AllocationTable::reportLeaks() const {
  struct Leak {
    Record first;
    std::uint64_t count = 0;
    std::uint64_t bytes = 0;
  };
  std::vector<Leak> leaks;
  std::map<const void*, std::size_t> leakOfSite;
  for (const Record& record : all()) {
    const auto [entry, isNew] =
        leakOfSite.try_emplace(record.provenance->allocatedAt().stack().data(), leaks.size());
    if (isNew) leaks.push_back({.first = record});
    ++leaks[entry->second].count;
    leaks[entry->second].bytes += record.allocation->size;
  }
  for (const auto& [first, count, bytes] : leaks) {
    const memory::Description description = first.provenance->describe();
    Finding finding;
    finding.rule = "memory/leak";
    finding.severity = Severity::Note;
    finding.message =
        fmt::format("{} is never freed", memory::phrase(*first.allocation, description));
    finding.location = description.allocatedAt;
    finding.label =
        fmt::format("{} in {} at exit", sizePhrase(bytes), counted(count, "allocation"));
    finding.callChain = first.provenance->allocatedAt().chain();
    finding.help.push_back(fmt::format("release it with `{}`", releaserOf(first.allocation->kind)));
    Channel::instance().report(std::move(finding));
  }
}

void excuse(memory::Allocation& allocation) {
  if (!allocation.freed && !allocation.definedness.allDefined()) {
    allocation.definedness.define(0, allocation.size);
  }
}

}  // namespace drylaunch::runtime

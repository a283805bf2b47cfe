// The bytes that finished work has used, kept for as long as other work can be unordered with it.
//
// Work is added when it finishes, so nothing here can happen after a newcomer: an entry is
// unordered with the newcomer unless the newcomer's clock covers it.
//
// Each lane keeps kExactEntries entries per allocation. Beyond that, the oldest repeats of one
// operation merge under their earliest stamp. That bounds time and memory, and can miss a race with
// work that follows the first of those repeats but not the last.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <unordered_map>
#include <utility>
#include <vector>

#include "engine/launch.hpp"
#include "runtime/operation.hpp"

namespace drylaunch::runtime::ordering {

// One side of an overlap.
struct Access {
  std::shared_ptr<const Operation> operation;
  engine::Use use = engine::Use::Read;
  bool writes = false;
  bool synchronises = false;  // as in Effects
  std::uint32_t site = 0;     // in a kernel
};

// Two unordered accesses to the same bytes, of which at least one writes.
struct Overlap {
  Access earlier;
  Access later;
  std::uint64_t allocationId = 0;
  memory::ByteRange bytes;

  // `earlier` finished first, but may have been issued second. The host's access is always second.
  [[nodiscard]] std::pair<const Access&, const Access&> inOrderOfIssue() const {
    const auto rank = [](const Operation& operation) {
      return std::pair(operation.kind == Operation::Kind::HostAccess, operation.sequence);
    };
    if (rank(*earlier.operation) <= rank(*later.operation)) return {earlier, later};
    return {later, earlier};
  }
};

class History {
 public:
  static constexpr std::size_t kExactEntries = 24;

  [[nodiscard]] std::vector<Overlap> overlaps(const std::shared_ptr<const Operation>& operation,
                                              const engine::Footprint& footprint,
                                              bool synchronises) const;
  // Whether work outside `known` wrote any of the bytes, or, if `readsCount`, used them at all.
  [[nodiscard]] bool touches(std::uint64_t allocationId, memory::ByteRange bytes,
                             const Clock& known, bool readsCount) const;
  void add(std::shared_ptr<const Operation> operation, engine::Footprint footprint,
           bool synchronises);

  void forgetAllocation(std::uint64_t allocationId);
  // For a clock that all unfinished and future work follows.
  void forgetCoveredBy(const Clock& horizon);
  [[nodiscard]] std::size_t size() const { return size_; }

 private:
  struct Entry {
    std::shared_ptr<const Operation> operation;
    engine::Footprint footprint;
    bool synchronises = false;
  };
  // Oldest first.
  using Entries = std::vector<Entry>;

  void mergeOldestRepeat(Entries& entries);

  std::unordered_map<std::uint64_t, std::unordered_map<Lane, Entries>> byAllocation_;
  std::size_t size_ = 0;
};

}  // namespace drylaunch::runtime::ordering

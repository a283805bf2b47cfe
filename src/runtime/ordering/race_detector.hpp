// Finds races between streams, and between the host and the device.
//
// Two accesses race if they share a byte, one of them writes, and neither the clocks
// (timelines.hpp) nor a handshake (handshakes.hpp) orders them. A launch's bytes are known only
// when it ends, so while work is unfinished the host's accesses are logged, and compared then.
//
// These overlaps are handshakes, not races:
//   - atomic or volatile on both sides, where one side only reads or either launch has a fence;
//   - an atomic or volatile read in a kernel, against a write by the host, a copy or a fill;
//   - an atomic or volatile access in a kernel, against one by the host.
// Other overlaps of two atomics are neither. The launch that set a flag may end after the one that
// saw it, so a verdict waits for the work that is running when it is reached.
//
// Once a race is reported, its two sides count as ordered, so one missing wait is one finding.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <set>
#include <tuple>
#include <utility>
#include <vector>

#include "runtime/ordering/handshakes.hpp"
#include "runtime/ordering/history.hpp"
#include "runtime/ordering/timelines.hpp"

namespace drylaunch::runtime::ordering {

struct HostTouch {
  std::uint64_t allocationId = 0;
  memory::ByteRange bytes;
  bool writes = false;
  host::ProgramCounter counter = 0;
};

// Not thread-safe.
class RaceDetector {
 public:
  // What the detector needs from the rest of the runtime.
  class Surroundings {
   public:
    virtual ~Surroundings() = default;
    // The work that has started and not finished.
    [[nodiscard]] virtual Clock running() const = 0;
    [[nodiscard]] virtual bool finished(const Clock& clock) const = 0;
    // The part of `clock` that all unfinished work follows.
    [[nodiscard]] virtual Clock beforeAllUnfinished(Clock clock) const = 0;
    [[nodiscard]] virtual host::CallSite captureSite() const = 0;
    [[nodiscard]] virtual bool looksAtomic(host::ProgramCounter counter) const = 0;
    virtual void report(const Overlap& race) = 0;
  };

  RaceDetector(Timelines& timelines, Surroundings& surroundings)
      : timelines_(timelines), surroundings_(surroundings) {}

  void finished(const std::shared_ptr<const Operation>& operation, Effects effects);

  // An access by the host that starts now.
  [[nodiscard]] std::shared_ptr<const Operation> beginHostAccess(host::ProgramCounter counter);
  // `operation` is null if it starts now.
  void hostTouches(const HostTouch& touch, std::shared_ptr<const Operation> operation,
                   bool workIsUnfinished);
  // Whether no finished work could race with the access.
  [[nodiscard]] bool isQuiet(const HostTouch& touch) const;
  // Call before the host issues or learns anything.
  void flushHostLog();

  [[nodiscard]] bool hostFollows(Stamp stamp) const;
  void forgetAllocation(std::uint64_t allocationId) { history_.forgetAllocation(allocationId); }
  [[nodiscard]] std::size_t historySize() const { return history_.size(); }

 private:
  static constexpr std::size_t kFirstPruning = 256;

  using SitePair = std::pair<const void*, const void*>;
  using LogKey = std::tuple<host::ProgramCounter, std::uint64_t, bool>;
  struct Logged {
    std::shared_ptr<const Operation> operation;
    engine::Footprint footprint;
  };
  struct Suspect {
    Overlap overlap;
    Clock waitsFor;
  };

  void judge(std::vector<Overlap> overlaps);
  [[nodiscard]] bool isAtomic(const Access& access) const;
  [[nodiscard]] bool isHandshake(const Overlap& overlap) const;
  void addOrder(const Operation& first, const Operation& second);
  void assumeMended(const Overlap& race);
  void settleSuspects();

  Timelines& timelines_;
  Surroundings& surroundings_;
  History history_;
  Handshakes handshakes_;
  std::map<LogKey, Logged> hostLog_;
  std::map<SitePair, Suspect> suspects_;
  std::set<SitePair> reported_;
  std::size_t nextPruning_ = kFirstPruning;
};

}  // namespace drylaunch::runtime::ordering

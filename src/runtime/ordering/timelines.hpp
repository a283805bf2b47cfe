// Which work happens before which, as CUDA promises it and whatever one run's timing was.
//
// Each stream is a lane of a vector clock. A step follows the earlier steps of its stream, the
// events that its stream waited for, and all that the host knew to be finished when it issued the
// step. The legacy stream and the blocking streams also follow each other's earlier work. The host
// learns only by waiting, or by a query that succeeds.
//
// All host threads share one lane, in the order in which their calls arrive. Their own locks are
// invisible here, so this assumes the most order that locks could give.
//
// It can miss: a race in which one host thread happens to wait for the work before another thread
// goes on; and a race with the work of a destroyed stream, once kMaxClosedLanes such streams have
// gone without a wait and their lanes are reused.
#pragma once

#include <cstddef>
#include <deque>
#include <vector>

#include "runtime/ordering/clock.hpp"

namespace drylaunch::runtime::ordering {

class Timelines {
 public:
  static constexpr std::size_t kMaxClosedLanes = 128;

  [[nodiscard]] Lane open(bool blocking);
  void close(Lane lane);

  [[nodiscard]] Step issue(Lane lane);
  [[nodiscard]] Step stepHost();
  // What is issued to `lane` from now on follows `clock`.
  void makeWait(Lane lane, const Clock& clock);
  void hostLearns(const Clock& clock);

  // What has finished once a wait for the lane returns.
  [[nodiscard]] Clock pending(Lane lane) const;
  [[nodiscard]] const Clock& issued() const { return issued_; }
  [[nodiscard]] const Clock& host() const { return host_; }
  // Whether any stream so far could have run beside this lane.
  [[nodiscard]] bool mayOverlap(Lane lane) const { return lane != kLegacyLane || anyNonBlocking_; }

 private:
  struct Stream {
    Clock clock;
    bool blocking = true;
  };

  std::vector<Stream> streams_ = std::vector<Stream>(kLegacyLane + 1);
  std::deque<Lane> closed_;
  Clock blockingWork_;
  Clock issued_;
  Clock host_;
  bool anyNonBlocking_ = false;
};

}  // namespace drylaunch::runtime::ordering

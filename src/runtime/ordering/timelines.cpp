#include "runtime/ordering/timelines.hpp"

#include <algorithm>

namespace drylaunch::runtime::ordering {

Lane Timelines::open(bool blocking) {
  anyNonBlocking_ = anyNonBlocking_ || !blocking;
  auto reusable =
      std::ranges::find_if(closed_, [&](Lane lane) { return host_[lane] == issued_[lane]; });
  if (reusable != closed_.end()) streams_[*reusable].clock = {};
  if (reusable == closed_.end() && closed_.size() >= kMaxClosedLanes) reusable = closed_.begin();
  if (reusable == closed_.end()) {
    streams_.push_back({.clock = {}, .blocking = blocking});
    return static_cast<Lane>(streams_.size() - 1);
  }
  const Lane lane = *reusable;
  closed_.erase(reusable);
  streams_[lane].blocking = blocking;
  return lane;
}

void Timelines::close(Lane lane) { closed_.push_back(lane); }

Step Timelines::issue(Lane lane) {
  Stream& stream = streams_[lane];
  stream.clock.join(host_);
  if (stream.blocking) {
    stream.clock.join(lane == kLegacyLane ? blockingWork_ : streams_[kLegacyLane].clock);
  }
  Step step{.stamp = {lane, issued_[lane] + 1}, .before = stream.clock};
  stream.clock.include(step.stamp);
  issued_.include(step.stamp);
  if (stream.blocking) blockingWork_.join(stream.clock);
  return step;
}

Step Timelines::stepHost() {
  Step step{.stamp = {kHostLane, host_[kHostLane] + 1}, .before = host_};
  host_.include(step.stamp);
  return step;
}

void Timelines::makeWait(Lane lane, const Clock& clock) {
  Stream& stream = streams_[lane];
  stream.clock.join(clock);
  if (stream.blocking) blockingWork_.join(clock);
}

void Timelines::hostLearns(const Clock& clock) { host_.join(clock); }

Clock Timelines::pending(Lane lane) const {
  return lane == kLegacyLane ? blockingWork_ : streams_[lane].clock;
}

}  // namespace drylaunch::runtime::ordering

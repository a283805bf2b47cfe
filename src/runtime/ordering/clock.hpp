#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace drylaunch::runtime::ordering {

// A sequence of steps that happen one after another: a stream, or the host.
using Lane = std::uint32_t;
constexpr Lane kHostLane = 0;
constexpr Lane kLegacyLane = 1;

// One step of a lane. Ticks count from 1.
struct Stamp {
  Lane lane = kHostLane;
  std::uint64_t tick = 0;
};

// A vector clock: for each lane, the steps up to some tick.
class Clock {
 public:
  [[nodiscard]] std::uint64_t operator[](Lane lane) const {
    return lane < ticks_.size() ? ticks_[lane] : 0;
  }
  [[nodiscard]] bool covers(Stamp stamp) const { return (*this)[stamp.lane] >= stamp.tick; }

  // Whether this covers every step that `other` holds on a stream.
  [[nodiscard]] bool coversWorkOf(const Clock& other) const {
    for (Lane lane = kLegacyLane; lane < other.ticks_.size(); ++lane) {
      if ((*this)[lane] < other.ticks_[lane]) return false;
    }
    return true;
  }

  void include(Stamp stamp) {
    grow(stamp.lane + 1);
    ticks_[stamp.lane] = std::max(ticks_[stamp.lane], stamp.tick);
  }
  void join(const Clock& other) {
    grow(other.ticks_.size());
    for (Lane lane = 0; lane < other.ticks_.size(); ++lane) {
      ticks_[lane] = std::max(ticks_[lane], other.ticks_[lane]);
    }
  }
  void intersect(const Clock& other) {
    for (Lane lane = 0; lane < ticks_.size(); ++lane) {
      ticks_[lane] = std::min(ticks_[lane], other[lane]);
    }
  }

 private:
  void grow(std::size_t lanes) {
    if (ticks_.size() < lanes) ticks_.resize(lanes);
  }

  std::vector<std::uint64_t> ticks_;
};

// A step, and everything that happens before it.
struct Step {
  Stamp stamp;
  Clock before;

  [[nodiscard]] Clock through() const {
    Clock clock = before;
    clock.include(stamp);
    return clock;
  }
};

}  // namespace drylaunch::runtime::ordering

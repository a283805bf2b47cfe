#include "runtime/ordering/handshakes.hpp"

#include <utility>
#include <vector>

namespace drylaunch::runtime::ordering {

void Handshakes::add(Clock from, Stamp to) {
  if (edges_.size() == kMaxEdges) edges_.pop_front();
  edges_.push_back({std::move(from), to});
}

Clock Handshakes::extend(Clock clock) const {
  std::vector<bool> followed(edges_.size());
  for (bool grew = true; grew;) {
    grew = false;
    for (std::size_t index = edges_.size(); index-- > 0;) {
      if (followed[index] || !clock.covers(edges_[index].to)) continue;
      clock.join(edges_[index].from);
      followed[index] = true;
      grew = true;
    }
  }
  return clock;
}

bool Handshakes::order(const Step& one, const Step& other) const {
  return extend(other.through()).covers(one.stamp) || extend(one.through()).covers(other.stamp);
}

}  // namespace drylaunch::runtime::ordering

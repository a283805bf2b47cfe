#include "engine/explain/bugs.hpp"

#include <algorithm>

namespace drylaunch::engine {

// A gang's hits come close together, so only the latest gangs are remembered.
bool Tally::add(const Culprits& culprits) {
  constexpr std::size_t kRemembered = 128;
  const bool lowest = threads_ == 0 || culprits.first() < first_;
  if (lowest) first_ = culprits.first();
  const auto known = std::find_if(recent_.rbegin(), recent_.rend(),
                                  [&](const Culprits& each) { return each.gang == culprits.gang; });
  if (known != recent_.rend()) {
    threads_ += (culprits.lanes - known->lanes).count();
    known->lanes |= culprits.lanes;
    return lowest;
  }
  if (recent_.size() == 2 * kRemembered)
    recent_.erase(recent_.begin(), recent_.begin() + kRemembered);
  recent_.push_back(culprits);
  threads_ += culprits.lanes.count();
  return lowest;
}

}  // namespace drylaunch::engine

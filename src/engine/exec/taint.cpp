#include "engine/exec/taint.hpp"

namespace drylaunch::engine {

LaneMask Taint::lanes() const {
  LaneMask all;
  for (const Group& group : groups_) all |= group.lanes;
  return all;
}

Undefined Taint::at(unsigned lane) const {
  for (const Group& group : groups_) {
    if (group.lanes.has(lane)) return group.undefined;
  }
  return {};
}

Undefined Taint::at(unsigned lane, LaneMask& alike) const {
  for (const Group& group : groups_) {
    if (group.lanes.has(lane)) {
      alike &= group.lanes;
      return group.undefined;
    }
    alike -= group.lanes;
  }
  return {};
}

void Taint::insert(const LaneMask& lanes, Undefined undefined) {
  if (undefined.bits == 0 || lanes.empty()) return;
  for (Group& group : groups_) {
    if (group.undefined == undefined) {
      group.lanes |= lanes;
      return;
    }
  }
  groups_.push_back({.lanes = lanes, .undefined = undefined});
}

// `newBits` must give the same answer when it is applied twice.
template <class Change>
void Taint::change(const LaneMask& lanes, Change newBits) {
  for (std::size_t index = groups_.size(); index-- > 0;) {
    const Group old = groups_[index];
    const LaneMask changed = old.lanes & lanes;
    const std::uint64_t bits = newBits(old.undefined.bits);
    if (changed.empty() || bits == old.undefined.bits) continue;
    groups_[index].lanes -= changed;
    if (groups_[index].lanes.empty()) {
      groups_[index] = groups_.back();
      groups_.pop_back();
    }
    insert(changed, {.bits = bits, .lineage = old.undefined.lineage});
  }
}

void Taint::add(LaneMask lanes, Undefined undefined) {
  if (undefined.bits == 0) return;
  if (!groups_.empty()) {
    change(lanes, [&](std::uint64_t old) { return old | undefined.bits; });
    lanes -= this->lanes();
  }
  insert(lanes, undefined);
}

void Taint::define(const LaneMask& lanes, std::uint64_t bits) {
  change(lanes, [&](std::uint64_t old) { return old & ~bits; });
}

void Taint::addShifted(const Taint& other, const LaneMask& lanes, unsigned right,
                       std::uint64_t mask, unsigned left) {
  for (const Group& group : other.groups_) {
    add(group.lanes & lanes, {.bits = (group.undefined.bits >> right & mask) << left,
                              .lineage = group.undefined.lineage});
  }
}

}  // namespace drylaunch::engine

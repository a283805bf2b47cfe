#include "plain_races.hpp"

#include <algorithm>

namespace drylaunch::engine::test {
namespace {

using Clock = PlainRaces::Clock;
using View = PlainRaces::View;

void join(Clock& clock, const Clock& other) {
  clock.resize(std::max(clock.size(), other.size()));
  std::transform(other.begin(), other.end(), clock.begin(), clock.begin(),
                 [](std::uint8_t left, std::uint8_t right) { return std::max(left, right); });
}

void join(View& view, const View& other) {
  join(view.ordered, other.ordered);
  join(view.observed, other.observed);
}

bool knows(const Clock& clock, const Touch& touch) {
  return touch.thread < clock.size() && touch.time < clock[touch.thread];
}

bool both(Strength strength, const Touch& first, const Touch& second) {
  return first.strength == strength && second.strength == strength;
}

bool either(Strength strength, const Touch& first, const Touch& second) {
  return first.strength == strength || second.strength == strength;
}

}  // namespace

PlainRaces::PlainRaces(unsigned blocks, unsigned threadsPerBlock)
    : threadsPerBlock_(threadsPerBlock), threads_(blocks * threadsPerBlock) {}

PlainRaces::Byte PlainRaces::byteOf(const Touch& touch, unsigned offset) const {
  return {touch.shared ? 1 + touch.thread / threadsPerBlock_ : 0, offset};
}

bool PlainRaces::sameBlock(unsigned first, unsigned second) const {
  return first / threadsPerBlock_ == second / threadsPerBlock_;
}

bool PlainRaces::conflict(const Touch& first, const Touch& second) const {
  if (first.thread == second.thread || (!first.writes && !second.writes)) return false;
  if (either(Strength::Plain, first, second)) return true;
  if (both(Strength::Volatile, first, second)) return first.writes != second.writes;
  return either(Strength::Block, first, second) && !sameBlock(first.thread, second.thread);
}

std::vector<RacingPair> PlainRaces::racesOf(const Touch& touch) const {
  const View& view = threads_[touch.thread].view;
  std::vector<RacingPair> races;
  for (unsigned byte = touch.offset; byte < touch.offset + touch.width; ++byte) {
    const auto history = history_.find(byteOf(touch, byte));
    if (history == history_.end()) continue;
    for (const Touch& earlier : history->second) {
      if (byte != std::max(earlier.offset, touch.offset)) continue;  // each pair once
      if (!conflict(earlier, touch) || knows(view.ordered, earlier)) continue;
      Flaw flaw = earlier.writes && touch.writes && !earlier.atomic && !touch.atomic
                      ? Flaw::RacingStores
                      : Flaw::Race;
      if (both(Strength::Volatile, earlier, touch)) flaw = Flaw::Volatile;
      if (knows(view.observed, earlier)) flaw = Flaw::MissingAcquire;
      races.push_back({.flaw = flaw, .earlier = earlier, .later = touch, .byte = byte});
    }
  }
  return races;
}

void PlainRaces::record(Touch touch) {
  touch.time = threads_[touch.thread].now;
  for (unsigned byte = touch.offset; byte < touch.offset + touch.width; ++byte) {
    history_[byteOf(touch, byte)].push_back(touch);
  }
}

unsigned PlainRaces::crowdAt(const Touch& touch, unsigned byte) const {
  return std::ranges::count_if(history_.at(byteOf(touch, byte)), [&](const Touch& other) {
    return other.writes == touch.writes && other.strength == touch.strength;
  });
}

void PlainRaces::tick(unsigned thread) {
  Thread& self = threads_[thread];
  ++self.now;
  for (Clock* const clock : {&self.view.ordered, &self.view.observed}) {
    clock->resize(threads_.size());
    (*clock)[thread] = self.now;
  }
}

// A fence before a barrier also serves the strong writes that others make after it.
void PlainRaces::meet(const Threads& arriving, const Threads& leaving) {
  Thread all;
  for (const unsigned thread : arriving) {
    tick(thread);
    join(all.view, threads_[thread].view);
    join(all.fencedForBlock, threads_[thread].fencedForBlock);
    join(all.fencedForDevice, threads_[thread].fencedForDevice);
  }
  for (const unsigned thread : leaving) {
    threads_[thread].view = all.view;
    threads_[thread].fencedForBlock = all.fencedForBlock;
    threads_[thread].fencedForDevice = all.fencedForDevice;
  }
}

void PlainRaces::fence(unsigned thread, Reach reach) {
  if (reach == Reach::None) return;
  tick(thread);
  Thread& self = threads_[thread];
  join(self.view.ordered, self.awaitsAnyFence);
  if (reach == Reach::Device) join(self.view.ordered, self.awaitsDeviceFence);
  join(reach == Reach::Device ? self.fencedForDevice : self.fencedForBlock, self.view);
}

PlainRaces::Message PlainRaces::writeFlag(unsigned thread, Reach release) {
  tick(thread);
  const Thread& self = threads_[thread];
  Message message{
      .writer = thread, .forBlock = self.fencedForBlock, .forDevice = self.fencedForDevice};
  if (release == Reach::Block) join(message.forBlock, self.view);
  if (release == Reach::Device) join(message.forDevice, self.view);
  return message;
}

void PlainRaces::readFlag(unsigned thread, const Message& message, Reach acquire) {
  Thread& self = threads_[thread];
  const bool near = sameBlock(thread, message.writer);
  View offered = message.forDevice;
  if (near) join(offered, message.forBlock);
  join(self.view.observed, offered.observed);
  if (acquire >= (near ? Reach::Block : Reach::Device)) {
    join(self.view.ordered, offered.ordered);
  } else {
    join(near ? self.awaitsAnyFence : self.awaitsDeviceFence, offered.ordered);
  }
}

}  // namespace drylaunch::engine::test

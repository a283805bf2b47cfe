#include "checks/block_order.hpp"

#include <algorithm>

#include "checks/bits.hpp"

namespace drylaunch::checks {
namespace {

constexpr std::uint32_t kAllLanes = ~0U;
constexpr unsigned kForBlock = static_cast<unsigned>(Scope::Block);
constexpr unsigned kForDevice = static_cast<unsigned>(Scope::Device);

template <class Visit>
void forEachThread(const ThreadSet& threads, Visit visit) {
  for (unsigned warp = 0; warp < kMaxWarps; ++warp) {
    forEachBit(threads[warp], [&](unsigned lane) { visit(warp * kWarpSize + lane); });
  }
}

ThreadSet lanesOfWarp(unsigned warp, std::uint32_t lanes) {
  ThreadSet threads{};
  threads[warp] = lanes;
  return threads;
}

}  // namespace

void View::join(const View& other) {
  const bool twins = ordered.identicalTo(observed) && other.ordered.identicalTo(other.observed);
  ordered.join(other.ordered);
  if (twins) {
    observed = ordered;
  } else {
    observed.join(other.observed);
  }
}

void BlockOrder::start(BlockId block, unsigned threadCount) {
  block_ = block;
  threadCount_ = threadCount;
  now_ = 1;
  barrierTime_ = 0;
  warpTimes_ = {};
  warpsWithLaneTimes_ = 0;
  finerOrder_ = false;
  if (!anyState_) return;
  forEachThread(threadsWithState_, [&](ThreadId thread) { states_[thread] = {}; });
  threadsWithState_ = {};
  common_ = {};
  anyState_ = false;
}

Order BlockOrder::orderOf(BlockId block, ThreadId thread, Time time, ThreadId observer) const {
  if (block == block_) {
    if (thread == observer || time < barrierTime_) return Order::Ordered;
    const unsigned warp = observer / kWarpSize;
    if (thread / kWarpSize == warp) {
      if (time < warpTimes_[warp]) return Order::Ordered;
      if ((warpsWithLaneTimes_ >> warp & 1) != 0 &&
          time < laneTimes_[observer][thread % kWarpSize]) {
        return Order::Ordered;
      }
    }
  }
  if (!anyState_) return Order::Unordered;
  const View& own = hasState(observer) ? states_[observer].view : common_.seen;
  if (common_.seen.ordered.covers(block, thread, time) || own.ordered.covers(block, thread, time)) {
    return Order::Ordered;
  }
  const bool observed =
      common_.seen.observed.covers(block, thread, time) || own.observed.covers(block, thread, time);
  return observed ? Order::LacksAcquire : Order::Unordered;
}

void BlockOrder::syncBlock() {
  barrierTime_ = ++now_;
  warpsWithLaneTimes_ = 0;
  finerOrder_ = false;
  if (!anyState_) return;
  collectStates(threadsWithState_, common_);
  forEachThread(threadsWithState_, [&](ThreadId thread) {
    ThreadState& state = states_[thread];
    state.view = {};
    state.fenced = {};
    if (state.unacquired[kForDevice].empty()) {
      threadsWithState_[thread / kWarpSize] &= ~(1U << thread % kWarpSize);
    }
  });
  finerOrder_ = !common_.seen.empty();
}

void BlockOrder::syncWarp(unsigned warp, std::uint32_t lanes) {
  ++now_;
  finerOrder_ = true;
  if (lanes == kAllLanes) {
    warpTimes_[warp] = now_;
    warpsWithLaneTimes_ &= ~(1U << warp);
  } else {
    laneTimes_.resize(kMaxThreads);
    LaneTimes* const rows = &laneTimes_[std::size_t{warp} * kWarpSize];
    if ((warpsWithLaneTimes_ >> warp & 1) == 0) std::fill_n(rows, kWarpSize, LaneTimes{});
    warpsWithLaneTimes_ |= 1U << warp;
    LaneTimes shared{};
    forEachBit(lanes, [&](unsigned lane) {
      std::ranges::transform(shared, rows[lane], shared.begin(), std::ranges::max);
    });
    forEachBit(lanes, [&](unsigned lane) { shared[lane] = now_; });
    forEachBit(lanes, [&](unsigned lane) { rows[lane] = shared; });
  }
  if ((threadsWithState_[warp] & lanes) == 0) return;
  Meeting meeting;
  collectStates(lanesOfWarp(warp, threadsWithState_[warp] & lanes), meeting);
  depart(lanesOfWarp(warp, lanes), meeting);
}

void BlockOrder::arrive(unsigned warp, std::uint32_t lanes, Meeting& meeting) {
  ++now_;
  learn(meeting.seen, clockOf(warp, lanes));
  collectStates(lanesOfWarp(warp, threadsWithState_[warp] & lanes), meeting);
}

void BlockOrder::depart(const ThreadSet& threads, const Meeting& meeting) {
  forEachThread(threads, [&](ThreadId thread) {
    if (thread >= threadCount_) return;
    ThreadState& state = stateOf(thread);
    joinRemembering(state.view, meeting.seen);
    for (const unsigned scope : {kForBlock, kForDevice}) {
      joinRemembering(state.fenced[scope].view, meeting.fenced[scope]);
    }
  });
}

void BlockOrder::fence(unsigned warp, std::uint32_t lanes, Scope scope) {
  ++now_;
  const auto level = static_cast<unsigned>(scope);
  forEachBit(lanes, [&](unsigned lane) {
    const ThreadId thread = warp * kWarpSize + lane;
    ThreadState& state = stateOf(thread);
    joinRemembering(state.view.ordered, state.unacquired[level]);
    state.unacquired[kForBlock] = {};
    state.unacquired[level] = {};
    Snapshot& snapshot = state.fenced[level];
    snapshot = {.view = state.view, .own = now_, .warp = warpTimes_[warp], .barrier = barrierTime_};
    joinRemembering(snapshot.view, common_.seen);
    if ((warpsWithLaneTimes_ >> warp & 1) != 0) learn(snapshot.view, clockOf(warp, 1U << lane));
  });
}

void BlockOrder::observe(ThreadId thread, const Released& location, std::optional<Scope> acquire) {
  const auto take = [&](const View& view, Scope needed) {
    if (view.empty()) return;
    ThreadState& state = stateOf(thread);
    joinRemembering(state.view.observed, view.observed);
    if (acquire && *acquire >= needed) {
      joinRemembering(state.view.ordered, view.ordered);
      return;
    }
    joinRemembering(state.unacquired[kForDevice], view.ordered);
    if (needed == Scope::Block) joinRemembering(state.unacquired[kForBlock], view.ordered);
  };
  const bool near = location.block == block_;
  take(location.forDevice, near ? Scope::Block : Scope::Device);
  if (near) take(location.forBlock, Scope::Block);
}

void BlockOrder::publish(ThreadId thread, Released& location, std::optional<Scope> release) {
  if (!release && !anyState_) return;
  Meeting offer;
  offer.fenced = common_.fenced;
  if (hasState(thread)) {
    for (const unsigned scope : {kForBlock, kForDevice}) {
      Snapshot& snapshot = states_[thread].fenced[scope];
      if (snapshot.own != 0) {
        BlockClock clock{.all = snapshot.barrier, .threads = {}};
        clock.warps[thread / kWarpSize] = snapshot.warp;
        clock.raise(thread, std::exchange(snapshot.own, 0));
        learn(snapshot.view, std::move(clock));
      }
      offer.fenced[scope].join(snapshot.view);
    }
  }
  if (release) {
    ++now_;
    View& view = offer.fenced[static_cast<unsigned>(*release)];
    view.join(viewOf(thread));
    learn(view, clockOf(thread / kWarpSize, 1U << thread % kWarpSize));
  }
  if (offer.fenced[kForBlock].empty() && offer.fenced[kForDevice].empty()) return;
  if (location.block != block_) location.forBlock = {};
  location.block = block_;
  location.forBlock.join(offer.fenced[kForBlock]);
  location.forDevice.join(offer.fenced[kForDevice]);
}

BlockOrder::ThreadState& BlockOrder::stateOf(ThreadId thread) {
  if (states_.size() < threadCount_) states_.resize(threadCount_);
  threadsWithState_[thread / kWarpSize] |= 1U << thread % kWarpSize;
  anyState_ = finerOrder_ = true;
  return states_[thread];
}

bool BlockOrder::hasState(ThreadId thread) const {
  return (threadsWithState_[thread / kWarpSize] >> thread % kWarpSize & 1) != 0;
}

View BlockOrder::viewOf(ThreadId thread) const {
  View view = common_.seen;
  if (hasState(thread)) view.join(states_[thread].view);
  return view;
}

// What the lanes together know of their own block through barriers and __syncwarp.
BlockClock BlockOrder::clockOf(unsigned warp, std::uint32_t lanes) const {
  BlockClock clock{.all = barrierTime_, .threads = {}};
  clock.warps[warp] = lanes == kAllLanes ? now_ : warpTimes_[warp];
  if (lanes == kAllLanes) return clock;
  const ThreadId first = warp * kWarpSize;
  forEachBit(lanes, [&](unsigned lane) {
    clock.raise(first + lane, now_);
    if ((warpsWithLaneTimes_ >> warp & 1) == 0) return;
    for (unsigned other = 0; other < kWarpSize; ++other) {
      clock.raise(first + other, laneTimes_[first + lane][other]);
    }
  });
  return clock;
}

void BlockOrder::learn(View& view, BlockClock clock) const {
  const Knowledge knowledge(block_, std::move(clock));
  view.join({.ordered = knowledge, .observed = knowledge});
}

// Adds what the threads, which all have a state, have acquired and fenced.
void BlockOrder::collectStates(const ThreadSet& threads, Meeting& meeting) {
  std::array<BlockClock, 2> clocks;
  std::array<bool, 2> anyClock{};
  forEachThread(threads, [&](ThreadId thread) {
    const ThreadState& state = states_[thread];
    joinRemembering(meeting.seen, state.view);
    for (const unsigned scope : {kForBlock, kForDevice}) {
      const Snapshot& snapshot = state.fenced[scope];
      joinRemembering(meeting.fenced[scope], snapshot.view);
      if (snapshot.own == 0) continue;
      BlockClock& clock = clocks[scope];
      Time& warp = clock.warps[thread / kWarpSize];
      clock.all = std::max(clock.all, snapshot.barrier);
      warp = std::max(warp, snapshot.warp);
      clock.raise(thread, snapshot.own);
      anyClock[scope] = true;
    }
  });
  for (const unsigned scope : {kForBlock, kForDevice}) {
    if (anyClock[scope]) learn(meeting.fenced[scope], std::move(clocks[scope]));
  }
}

void BlockOrder::joinRemembering(Knowledge& target, const Knowledge& added) {
  if (target.empty() || added.empty() || target.identicalTo(added)) {
    target.join(added);
    return;
  }
  for (const RememberedJoin& join : rememberedJoins_) {
    if (!join.added.identicalTo(added)) continue;
    if (join.result.identicalTo(target)) return;
    if (join.target.identicalTo(target)) {
      target = join.result;
      return;
    }
  }
  RememberedJoin& join = rememberedJoins_[nextRemembered_++ % rememberedJoins_.size()];
  join.target = target;
  join.added = added;
  target.join(added);
  join.result = target;
}

void BlockOrder::joinRemembering(View& target, const View& added) {
  joinRemembering(target.ordered, added.ordered);
  joinRemembering(target.observed, added.observed);
}

}  // namespace drylaunch::checks

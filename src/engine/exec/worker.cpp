#include "engine/exec/worker.hpp"

#include <algorithm>
#include <cfenv>
#include <chrono>
#include <memory>
#include <new>
#include <thread>

#include "engine/exec/block.hpp"
#include "engine/explain/sync_findings.hpp"

namespace drylaunch::engine {
namespace {

using namespace std::chrono_literals;

constexpr unsigned kBlocksPerAttendance = 16;
// Another core usually ends a wait at once; the host or another stream takes longer.
constexpr unsigned kPassesBeforeSleeping = 200;

class Worker {
 public:
  explicit Worker(LaunchState& launch) : launch_(launch), core_(launch) {}

  void run() {
    while (!launch_.stopped()) {
      if (startBlock()) continue;
      if (waiting_.empty()) break;
      awaitOthers();
    }
    launch_.countFinished(finished_);
    core_.handOverFootprints();
    std::uint64_t latest = launch_.device.cycles;
    while (latest < core_.cycles &&
           !launch_.device.cycles.compare_exchange_weak(latest, core_.cycles)) {
    }
  }

 private:
  // Returns whether there was a block to start, and room for it.
  bool startBlock() {
    const bool extra = !waiting_.empty();
    if (extra && !launch_.admitExtraBlock()) return false;
    if (range_.next == range_.end) range_ = launch_.takeBlocks();
    if (range_.next == range_.end) {
      if (extra) launch_.dismissExtraBlock();
      return false;
    }
    if (idle_.empty()) idle_.push_back(std::make_unique<Block>(launch_, core_));
    Block& block = *idle_.back();
    block.start(launch_.blockAt(range_.next++));
    if (block.run() == Block::Status::Finished) {
      if (extra) launch_.dismissExtraBlock();
      countFinished();
    } else {
      waiting_.push_back(std::move(idle_.back()));
      idle_.pop_back();
    }
    // The more blocks wait, the less often they are all asked again.
    if (!waiting_.empty() && ++startedSincePass_ > waiting_.size() / 4) std::ignore = runWaiting();
    unsettled_ = true;
    return true;
  }

  // Returns whether all of them are stuck.
  bool runWaiting() {
    startedSincePass_ = 0;
    bool stuck = true;
    for (std::size_t index = 0; index < waiting_.size() && !launch_.stopped();) {
      const Block::Status status = waiting_[index]->run();
      stuck &= status == Block::Status::Stuck;
      if (status != Block::Status::Finished) {
        ++index;
        continue;
      }
      idle_.push_back(std::move(waiting_[index]));
      waiting_.erase(waiting_.begin() + static_cast<std::ptrdiff_t>(index));
      if (!waiting_.empty()) launch_.dismissExtraBlock();
      countFinished();
    }
    launch_.attend();
    return stuck;
  }

  void awaitOthers() {
    const bool longStuck = stuckPasses_ >= kPassesBeforeSleeping;
    const bool hopeless =
        longStuck && !launch_.host.othersMayStillWrite(stuckPasses_ == kPassesBeforeSleeping);
    const std::uint64_t epoch = launch_.stalls.epoch();
    const bool stuck = runWaiting();
    stuckPasses_ = stuck ? stuckPasses_ + 1 : 0;
    if (std::exchange(unsettled_, false) || !stuck || !hopeless) {
      launch_.stalls.changed();
    } else if (std::exchange(confirmedEpoch_, epoch) != epoch && launch_.stalls.confirm(epoch)) {
      reportEndlessWait(launch_, *waiting_.front());
      launch_.stop(Outcome::Deadlocked);
    }
    if (stuck && longStuck) {
      std::this_thread::sleep_for(100us);
    } else if (stuck) {
      std::this_thread::yield();
    }
  }

  void countFinished() {
    if (++finished_ < kBlocksPerAttendance && attendances_ >= kBlocksPerAttendance) return;
    ++attendances_;
    launch_.countFinished(std::exchange(finished_, 0));
    launch_.attend();
  }

  LaunchState& launch_;
  Core core_;
  LaunchState::BlockRange range_;
  std::vector<std::unique_ptr<Block>> waiting_;
  std::vector<std::unique_ptr<Block>> idle_;
  std::size_t startedSincePass_ = 0;
  std::uint64_t finished_ = 0;
  std::uint64_t attendances_ = 0;
  unsigned stuckPasses_ = 0;
  bool unsettled_ = false;
  std::uint64_t confirmedEpoch_ = 0;
};

}  // namespace

void work(LaunchState& launch) {
  // A program built with -ffast-math has switched denormals off.
  std::fenv_t environment;
  std::fegetenv(&environment);
  std::fesetenv(FE_DFL_ENV);
  launch.stalls.join();
  try {
    Worker(launch).run();
  } catch (const std::bad_alloc&) {
    launch.host.reportIncomplete(
        "the machine ran out of memory while checking kernel `" + launch.launch.kernel->name + "`",
        "run it on a smaller input, or leave it out of `--kernel`", launch.launch.kernel->location);
    launch.stop(Outcome::Unsupported);
  }
  launch.stalls.leave();
  std::fesetenv(&environment);
}

}  // namespace drylaunch::engine

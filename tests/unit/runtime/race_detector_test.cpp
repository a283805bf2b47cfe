#include "runtime/ordering/race_detector.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <list>
#include <random>
#include <ranges>
#include <set>
#include <utility>

namespace drylaunch::runtime::ordering {
namespace {

using engine::Use;
using Kind = Operation::Kind;
using Pointer = std::shared_ptr<const Operation>;

constexpr host::ProgramCounter kAtomicCode = 1000;
constexpr memory::ByteRange kData = {0, 64};
constexpr memory::ByteRange kFlag = {64, 68};

host::CallSite siteAt(host::ProgramCounter line) { return host::CallSite::of(std::array{line}); }

engine::Footprint footprint(Use use, memory::ByteRange bytes, bool writes = false) {
  engine::Footprint result{.allocationId = 1, .use = use, .bytes = {}, .sites = {}};
  result.bytes.add(bytes);
  result.sites.push_back({.hull = bytes, .id = 0, .writes = writes || use == Use::Write});
  return result;
}

// Work is named by the line that issues it, and runs from `start` until `finish`.
class Device final : RaceDetector::Surroundings {
 public:
  Pointer start(Lane lane, host::ProgramCounter line, Kind kind = Kind::Launch) {
    detector.flushHostLog();
    auto operation = std::make_shared<Operation>();
    operation->kind = kind;
    operation->site = siteAt(line);
    operation->sequence = ++issued_;
    operation->step = timelines.issue(lane);
    running_.push_back(operation);
    return operation;
  }
  void finish(const Pointer& operation, std::vector<engine::Footprint> footprints,
              bool fences = false) {
    running_.remove(operation);
    finished_.include(operation->step.stamp);
    detector.finished(operation, {std::move(footprints), fences});
  }
  Pointer run(Lane lane, host::ProgramCounter line, engine::Footprint used,
              Kind kind = Kind::Launch) {
    Pointer operation = start(lane, line, kind);
    finish(operation, {std::move(used)});
    return operation;
  }
  void touch(host::ProgramCounter line, memory::ByteRange bytes, bool writes) {
    hostLine_ = line;
    detector.hostTouches({1, bytes, writes, line}, nullptr, !running_.empty());
  }

  Timelines timelines;
  RaceDetector detector{timelines, *this};
  const Lane left = timelines.open(false);
  const Lane right = timelines.open(false);
  std::set<std::pair<host::ProgramCounter, host::ProgramCounter>> races;

 private:
  [[nodiscard]] Clock running() const override {
    Clock clock;
    for (const Pointer& operation : running_) clock.include(operation->step.stamp);
    return clock;
  }
  [[nodiscard]] bool finished(const Clock& clock) const override {
    return finished_.coversWorkOf(clock);
  }
  [[nodiscard]] Clock beforeAllUnfinished(Clock clock) const override {
    for (const Pointer& operation : running_) clock.intersect(operation->step.before);
    return clock;
  }
  [[nodiscard]] host::CallSite captureSite() const override { return siteAt(hostLine_); }
  [[nodiscard]] bool looksAtomic(host::ProgramCounter counter) const override {
    return counter == kAtomicCode;
  }
  void report(const Overlap& race) override {
    races.insert(std::minmax(race.earlier.operation->site.stack()[0],
                             race.later.operation->site.stack()[0]));
  }

  std::list<Pointer> running_;
  Clock finished_;
  std::uint64_t issued_ = 0;
  host::ProgramCounter hostLine_ = 0;
};

using Races = decltype(Device::races);

TEST(RaceDetector, IsExactToTheByte) {
  Device device;
  device.run(device.left, 1, footprint(Use::Write, {0, 9}));
  device.run(device.right, 2, footprint(Use::Write, {9, 20}));
  device.run(device.right, 3, footprint(Use::Read, {8, 9}));
  EXPECT_EQ(device.races, (Races{{1, 3}}));
}

TEST(RaceDetector, OneMissingWaitIsOneFinding) {
  Device device;
  for (int round = 0; round < 3; ++round) {
    device.run(device.left, 1, footprint(Use::Write, kData));
    device.run(device.left, 2, footprint(Use::Write, kData));
    device.run(device.right, 3, footprint(Use::Read, kData));
    const Pointer last = device.run(device.right, 4, footprint(Use::Read, kData));
    device.timelines.makeWait(device.left, last->step.through());
  }
  EXPECT_EQ(device.races, (Races{{2, 3}}));
}

TEST(RaceDetector, GivesTheSameVerdictWheneverTheHostAccessComes) {
  for (const bool whileRunning : {true, false}) {
    Device device;
    const Pointer launch = device.start(device.left, 1);
    if (!whileRunning) device.finish(launch, {footprint(Use::Read, kData)});
    device.touch(2, kData, false);
    device.touch(3, kFlag, true);
    device.touch(4, {4, 8}, true);
    if (whileRunning) device.finish(launch, {footprint(Use::Read, kData)});
    EXPECT_EQ(device.races, (Races{{1, 4}}));
  }
}

TEST(RaceDetector, AHostAccessComesBeforeLaterWork) {
  Device device;
  const Pointer unrelated = device.start(device.left, 1);
  device.touch(2, kData, true);
  device.run(device.right, 3, footprint(Use::Read, kData));
  device.finish(unrelated, {});
  EXPECT_EQ(device.races, Races{});
}

TEST(RaceDetector, AFlagOrdersStreamsEvenIfItsWriterEndsLast) {
  Device device;
  device.run(device.left, 1, footprint(Use::Write, kData));
  const Pointer setter = device.start(device.left, 2);
  device.run(device.right, 3, footprint(Use::Atomic, kFlag));
  device.run(device.right, 4, footprint(Use::Read, kData));
  device.finish(setter, {footprint(Use::Atomic, kFlag, true)});
  EXPECT_EQ(device.races, Races{});
}

TEST(RaceDetector, ASharedCounterOrdersNothingWithoutAFence) {
  for (const bool fences : {true, false}) {
    Device device;
    device.finish(device.start(device.left, 1),
                  {footprint(Use::Write, kData), footprint(Use::Atomic, kFlag, true)}, fences);
    device.finish(device.start(device.right, 2),
                  {footprint(Use::Read, kData), footprint(Use::Atomic, kFlag, true)});
    EXPECT_EQ(device.races, (fences ? Races{} : Races{{1, 2}}));
  }
}

TEST(RaceDetector, OnlyAnAtomicHostAccessMayMeetADeviceAtomic) {
  for (const host::ProgramCounter line : {kAtomicCode, host::ProgramCounter{5}}) {
    Device device;
    device.run(device.left, 1, footprint(Use::Atomic, kFlag, true));
    device.touch(line, kFlag, false);
    EXPECT_EQ(device.races.empty(), line == kAtomicCode);
  }
}

TEST(RaceDetector, AFillMaySetAPolledFlagButNotClearACounter) {
  for (const bool kernelWrites : {true, false}) {
    Device device;
    device.run(device.left, 1, footprint(Use::Write, kFlag), Kind::Transfer);
    device.run(device.right, 2, footprint(Use::Atomic, kFlag, kernelWrites));
    EXPECT_EQ(device.races.empty(), !kernelWrites);
  }
}

TEST(RaceDetector, ACallbackMayHoldWorkBackForTheHost) {
  Device device;
  const Pointer callback = device.start(device.left, 1, Kind::Callback);
  const Pointer launch = device.start(device.left, 2);
  device.touch(3, kData, true);
  device.finish(callback, {});
  device.touch(4, kData, true);
  device.finish(launch, {footprint(Use::Read, kData)});
  EXPECT_EQ(device.races, (Races{{2, 4}}));
}

TEST(RaceDetector, HistoryStaysSmallAndStillKnowsOldWork) {
  Device device;
  for (std::uint64_t round = 0; round < 5000; ++round) {
    device.run(device.left, 1 + (round % 3), footprint(Use::Write, {round * 8, (round * 8) + 4}));
  }
  EXPECT_LE(device.detector.historySize(), History::kExactEntries);
  device.run(device.right, 8, footprint(Use::Read, {804, 808}));
  device.run(device.right, 9, footprint(Use::Read, {800, 804}));
  EXPECT_EQ(device.races, (Races{{2, 9}}));
}

TEST(RaceDetector, HistoryForgetsWhatTheHostWaitedFor) {
  Device device;
  for (std::uint64_t allocation = 1; allocation < 5000; ++allocation) {
    engine::Footprint used = footprint(Use::Write, kData);
    used.allocationId = allocation;
    device.timelines.hostLearns(device.run(device.left, 1, std::move(used))->step.through());
  }
  EXPECT_LE(device.detector.historySize(), 300U);
}

TEST(RaceDetector, AgreesWithComparingEveryPair) {
  struct Done {
    Pointer operation;
    memory::ByteRange bytes;
    bool writes = false;
    Clock known;  // with the races so far mended
  };
  std::size_t total = 0;
  for (unsigned seed = 0; seed < 20; ++seed) {
    std::mt19937 random(seed);
    Device device;
    const std::array lanes = {kLegacyLane, device.left, device.right, device.timelines.open(true)};
    std::vector<Done> done;
    Races expected;
    for (host::ProgramCounter line = 1; line < 250; ++line) {
      const Lane lane = lanes.at(random() % lanes.size());
      if (!done.empty() && random() % 3 == 0) {
        const Clock event =
            done[done.size() - 1 - (random() % std::min<std::size_t>(done.size(), 8))]
                .operation->step.through();
        random() % 3 == 0 ? device.timelines.hostLearns(event)
                          : device.timelines.makeWait(lane, event);
      }
      const std::uint64_t begin = random() % 200;
      const memory::ByteRange bytes = {begin, begin + 1 + (random() % 8)};
      const bool writes = random() % 2 == 0;
      const Pointer operation =
          device.run(lane, line, footprint(writes ? Use::Write : Use::Read, bytes));
      Clock known = operation->step.through();
      for (const Done& other : done) {
        if (operation->step.before.covers(other.operation->step.stamp)) known.join(other.known);
      }
      for (const Done& other : std::views::reverse(done)) {
        if ((writes || other.writes) && bytes.begin < other.bytes.end &&
            other.bytes.begin < bytes.end && !known.covers(other.operation->step.stamp)) {
          expected.emplace(other.operation->site.stack()[0], line);
          known.join(other.known);
        }
      }
      done.push_back({operation, bytes, writes, known});
    }
    ASSERT_EQ(device.races, expected) << "seed " << seed;
    total += expected.size();
  }
  EXPECT_GT(total, 100U);
}

}  // namespace
}  // namespace drylaunch::runtime::ordering

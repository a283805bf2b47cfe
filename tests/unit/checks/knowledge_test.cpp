// The shared radix trees give the same answers as a plain map.
#include "checks/knowledge.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <map>
#include <random>

namespace drylaunch::checks {
namespace {

// Neighbours, and numbers that differ only in their highest bits.
constexpr BlockId kBlocks[] = {0,   1,    2,    3,          4,          7,          8,
                               255, 4096, 4097, 0x7fffffff, 0x80000000, 0xfffffffe, 0xffffffff};
constexpr ThreadId kThreads[] = {0, 1, 31, 32, 33, 500, 1023};

struct Twin {
  Knowledge fast;
  std::map<std::pair<BlockId, ThreadId>, Time> plain;

  void join(const Twin& other) {
    fast.join(other.fast);
    for (const auto& [who, time] : other.plain) plain[who] = std::max(plain[who], time);
  }
};

Twin randomLeaf(std::mt19937& random) {
  const BlockId block = kBlocks[random() % std::size(kBlocks)];
  Twin twin;
  BlockClock clock;
  clock.all = random() % 10;
  for (Time& time : clock.warps) time = random() % 15;
  for (const ThreadId thread : kThreads) {
    Time& time = twin.plain[{block, thread}];
    time = std::max(clock.all, clock.warps[thread / kWarpSize]);
  }
  for (auto count = random() % 6; count > 0; --count) {
    const ThreadId thread = kThreads[random() % std::size(kThreads)];
    const Time time = random() % 30;
    clock.raise(thread, time);
    twin.plain[{block, thread}] = std::max(twin.plain[{block, thread}], time);
  }
  twin.fast = Knowledge(block, std::move(clock));
  return twin;
}

void expectAgreement(Twin twin) {
  for (const BlockId block : kBlocks) {
    for (const ThreadId thread : kThreads) {
      const Time time = twin.plain[{block, thread}];
      ASSERT_FALSE(twin.fast.covers(block, thread, time)) << block << " " << thread;
      ASSERT_TRUE(time == 0 || twin.fast.covers(block, thread, time - 1)) << block << " " << thread;
    }
  }
}

TEST(Knowledge, AgreesWithAPlainMap) {
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): repeatable on purpose
  std::vector<Twin> pool(12);
  const auto any = [&]() -> Twin& { return pool[random() % pool.size()]; };
  for (int round = 0; round < 1000 && !HasFailure(); ++round) {
    Twin& changed = any();
    switch (random() % 5) {
      case 0: changed = randomLeaf(random); break;
      case 1: changed.join(randomLeaf(random)); break;
      default: changed.join(any());
    }
    expectAgreement(changed);
    // A join leaves alone the clocks that share nodes with its result.
    expectAgreement(any());
  }
}

TEST(Knowledge, JoiningWhatIsKnownMakesNothingNew) {
  std::mt19937 random(2);  // NOLINT(bugprone-random-generator-seed): repeatable on purpose
  Knowledge all;
  for (int round = 0; round < 200; ++round) {
    const Knowledge earlier = all;
    all.join(randomLeaf(random).fast);
    Knowledge again = earlier;
    again.join(all);
    ASSERT_TRUE(again.identicalTo(all));
  }
}

}  // namespace
}  // namespace drylaunch::checks

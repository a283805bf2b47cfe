// Threads that wait for each other get on, and a launch that cannot go on says why.
#include <fmt/core.h>
#include <gtest/gtest.h>

#include "device.hpp"

namespace drylaunch::engine::test {
namespace {

constexpr Shape kLanesWarpsAndBlocks[] = {{.blocks = 1, .threads = 24},
                                          {.blocks = 1, .threads = 300},
                                          {.blocks = 40, .threads = 1},
                                          {.blocks = 3, .threads = 33}};

// Calls `check` with the words of %a, which start as zeros, and the number of threads.
template <class Check>
void runCleanly(const std::string& body, Check check) {
  const Compiled kernel(moduleWith(body));
  for (const Shape shape : kLanesWarpsAndBlocks) {
    for (const Schedule schedule : kSchedules) {
      SCOPED_TRACE(
          fmt::format("<<<{}, {}>>>, {}", shape.blocks, shape.threads, describe(schedule)));
      const Buffer memory = Buffer::zeros(4096);
      const Report report = kernel.run(shape, {memory.address()}, schedule);
      ASSERT_EQ(report.text, "");
      ASSERT_EQ(report.result.outcome, Outcome::Completed);
      check(memory.words(), shape.blocks * shape.threads);
    }
  }
}

TEST(Progress, ASpinLockLetsEveryThreadIn) {
  runCleanly(R"(
      LOCK: atom.global.cas.b32 %r0, [%a], 0, 1;
      setp.ne.u32 %p0, %r0, 0;
      @%p0 bra LOCK;
      membar.gl;
      ld.global.u32 %r0, [%a+4];
      add.u32 %r0, %r0, 1;
      st.global.u32 [%a+4], %r0;
      membar.gl;
      atom.global.exch.b32 %r0, [%a], 0;)",
             [](const auto& words, unsigned threads) { EXPECT_EQ(words[1], threads); });
}

// Each thread waits for the one that would run after it.
TEST(Progress, TurnsCanGoFromTheLastThreadToTheFirst) {
  runCleanly(R"(
      mul.lo.u32 %r1, %ntid.x, %nctaid.x;
      not.b32 %r2, %id;
      add.u32 %r1, %r1, %r2;
      WAIT: ld.acquire.gpu.u32 %r0, [%a];
      setp.ne.u32 %p0, %r0, %r1;
      @%p0 bra WAIT;
      ld.u32 %r2, [%a+4];
      add.u32 %r2, %r2, %id;
      st.u32 [%a+4], %r2;
      add.u32 %r0, %r0, 1;
      st.release.gpu.u32 [%a], %r0;)",
             [](const auto& words, unsigned threads) {
               EXPECT_EQ(words[1], threads * (threads - 1) / 2);
             });
}

TEST(Progress, ABarrierCanBeBuiltAcrossTheGrid) {
  runCleanly(R"(
      mad.wide.u32 %d0, %id, 4, %a;
      st.u32 [%d0+8], 1;
      bar.sync 0;
      setp.ne.u32 %p0, %thread, 0;
      @%p0 bra MEET;
      red.release.gpu.add.u32 [%a], 1;
      WAIT: ld.volatile.u32 %r0, [%a];
      setp.ne.u32 %p0, %r0, %nctaid.x;
      @%p0 bra WAIT;
      membar.gl;
      MEET: bar.sync 0;
      mul.lo.u32 %r1, %ntid.x, %nctaid.x;
      sub.u32 %r1, %r1, %id;
      mad.wide.u32 %d0, %r1, 4, %a;
      ld.u32 %r0, [%d0+4];
      red.add.u32 [%a+4], %r0;)",
             [](const auto& words, unsigned threads) { EXPECT_EQ(words[1], threads); });
}

// The loop that waits does not itself read the flag.
TEST(Progress, AWaitCanGoThroughACall) {
  const Compiled kernel(moduleWith(R"(
      setp.eq.u32 %p0, %id, 65;
      @%p0 bra SET;
      WAIT: {
        .param .b64 flag; .param .b32 seen;
        st.param.b64 [flag], %a;
        mov.u64 %d0, peek;
        type: .callprototype (.param .b32 _) _ (.param .b64 _);
        call (seen), %d0, (flag), type;
        ld.param.b32 %r0, [seen];
      }
      setp.eq.u32 %p0, %r0, 0;
      @%p0 bra WAIT;
      ret;
      SET: st.relaxed.gpu.u32 [%a], 1;)",
                                   R"(.func (.param .b32 out) peek(.param .b64 in) {
      .reg .b64 %d; .reg .b32 %r;
      ld.param.b64 %d, [in]; ld.relaxed.gpu.u32 %r, [%d]; st.param.b32 [out], %r; ret; })"));
  for (const Shape shape : {Shape{.blocks = 1, .threads = 66}, Shape{.blocks = 2, .threads = 33}}) {
    const Buffer flag = Buffer::zeros(4);
    const Report report = kernel.run(shape, {flag.address()});
    EXPECT_EQ(report.result.outcome, Outcome::Completed) << shape.blocks << " blocks";
  }
}

Report runOnce(const std::string& body, Shape shape, Schedule schedule = {}) {
  const Buffer memory = Buffer::zeros(4096);
  return Compiled(moduleWith(body)).run(shape, {memory.address()}, schedule);
}

TEST(Deadlock, AFlagThatNothingSetsOrALockThatIsKept) {
  for (const char* const wait : {"ld.volatile.u32 %r0, [%a]; setp.eq.u32 %p0, %r0, 0;",
                                 "atom.cas.b32 %r0, [%a], 0, 1; setp.ne.u32 %p0, %r0, 0;"}) {
    for (const Schedule schedule : kSchedules) {
      const Report report = runOnce(fmt::format("WAIT: {} @%p0 bra WAIT;", wait),
                                    {.blocks = 3, .threads = 33}, schedule);
      EXPECT_EQ(report.rules, Rules{"sync/deadlock"}) << wait << describe(schedule);
      EXPECT_EQ(report.result.outcome, Outcome::Deadlocked);
    }
  }
}

TEST(Deadlock, TheThreadThatWouldSetTheFlagIsHeldAtABarrier) {
  const Report report = runOnce(R"(
      setp.eq.u32 %p0, %id, 0;
      @%p0 bra MEET;
      WAIT: ld.volatile.u32 %r0, [%a];
      setp.eq.u32 %p0, %r0, 0;
      @%p0 bra WAIT;
      MEET: bar.sync 0;
      st.volatile.u32 [%a], 1;)",
                                {.blocks = 1, .threads = 64});
  EXPECT_EQ(report.rules, Rules{"sync/deadlock"});
}

TEST(Deadlock, BarriersAndMasksThatCannotBeMet) {
  const auto rulesOf = [](const std::string& body) {
    return runOnce("setp.lt.u32 %p0, %id, 32; setp.lt.u32 %p1, %id, 16;" + body,
                   {.blocks = 1, .threads = 64})
        .rules;
  };
  EXPECT_EQ(rulesOf("bar.sync 1, 96;"), Rules{"sync/deadlock"});
  EXPECT_EQ(rulesOf("bar.sync 1, 64;"), Rules{});
  EXPECT_EQ(rulesOf("@%p0 bar.sync 1; @!%p0 bar.sync 2;"), Rules{"sync/deadlock"});
  EXPECT_EQ(rulesOf("@%p0 ret; bar.sync 0;"), Rules{});
  EXPECT_EQ(rulesOf("@%p1 bar.warp.sync -1; bar.sync 0;"), Rules{"sync/wrong-mask"});
  EXPECT_EQ(rulesOf("@%p1 bar.warp.sync 0xffff; bar.sync 0;"), Rules{});
  EXPECT_EQ(rulesOf("@%p1 bar.warp.sync 0xff;"), Rules{"sync/wrong-mask"});
}

TEST(Schedule, ASeedRepeatsBitForBitAndAnotherDiffers) {
  const Compiled kernel(moduleWith(R"(
      atom.global.add.u32 %r0, [%a], 1;
      mad.wide.u32 %d0, %r0, 4, %a;
      st.global.u32 [%d0+8], %id;
      st.global.u32 [%a+4], %id;)"));
  const auto runWith = [&](std::uint64_t seed) {
    const Buffer memory = Buffer::zeros(8 + 4 * 4 * 300);
    const Report report =
        kernel.run({.blocks = 4, .threads = 300}, {memory.address()}, {.jobs = 1, .seed = seed});
    EXPECT_EQ(report.rules, Rules{"race/global-memory"});
    return std::pair(memory.words(), report.text);
  };
  EXPECT_EQ(runWith(0), runWith(0));
  EXPECT_EQ(runWith(7), runWith(7));
  EXPECT_NE(runWith(7).first, runWith(0).first);
  EXPECT_NE(runWith(7).first, runWith(8).first);
}

TEST(Stopping, WhatIsUnsupportedMakesTheRunIncompleteOnlyIfItIsReached) {
  for (const char* const instruction :
       {"frobnicate.u32 %r0, %r1;", "mov.u32 %r0, %clusterid.x;", "barrier.cluster.wait;"}) {
    const Compiled kernel(
        moduleWith(fmt::format("setp.ne.u32 %p0, %id, 5; @%p0 ret; {}", instruction)));
    const Report spared = kernel.run({.blocks = 1, .threads = 5}, {});
    EXPECT_EQ(spared.result.outcome, Outcome::Completed) << instruction;
    EXPECT_EQ(spared.text, "");
    const Report stopped = kernel.run({.blocks = 1, .threads = 6}, {});
    EXPECT_EQ(stopped.result.outcome, Outcome::Unsupported) << instruction;
    EXPECT_EQ(stopped.incomplete.size(), 1);
  }
}

TEST(Stopping, AGuardSparesAnUnsupportedInstructionToo) {
  const Compiled kernel(moduleWith("setp.eq.u32 %p0, %id, 5; @%p0 frobnicate.u32 %r0, %r1;"));
  EXPECT_EQ(kernel.run({.blocks = 1, .threads = 5}, {}).result.outcome, Outcome::Completed);
  EXPECT_EQ(kernel.run({.blocks = 1, .threads = 6}, {}).result.outcome, Outcome::Unsupported);
}

TEST(Stopping, ALocalArrayBeyondWhatAGpuAllowsIsRefused) {
  const auto outcomeWith = [](unsigned bytes) {
    return runOnce(fmt::format(".local .b8 huge[{}]; mov.u64 %d0, huge; st.u64 [%a], %d0;", bytes),
                   {})
        .result.outcome;
  };
  EXPECT_EQ(outcomeWith(512 * 1024), Outcome::Completed);
  EXPECT_EQ(outcomeWith(512 * 1024 + 1), Outcome::Unsupported);
}

TEST(Stopping, TrapsEndlessRecursionAndCancellation) {
  EXPECT_EQ(runOnce("trap;", {.blocks = 2, .threads = 33}).result.outcome, Outcome::Trapped);
  const Compiled recursive(moduleWith("call f;", ".func f() { call f; ret; }"));
  EXPECT_EQ(recursive.run({.blocks = 1, .threads = 33}, {}).result.outcome, Outcome::StackOverflow);
  const Compiled endless(moduleWith("AGAIN: bra AGAIN;"));
  EXPECT_EQ(endless.run({}, {}, {}, Compiled::Host::Impatient).result.outcome, Outcome::Cancelled);
}

}  // namespace
}  // namespace drylaunch::engine::test

// The slow race detector that the real one must agree with: a full vector clock for each thread,
// and every access kept for every byte. It shares no code with src/checks.
//
// Threads are numbered through the whole grid. Calls must come in an order in which the kernel
// could run.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <vector>

namespace drylaunch::engine::test {

enum class Reach : std::uint8_t { None, Block, Device };
enum class Strength : std::uint8_t { Plain, Volatile, Block, Device };

struct Touch {
  unsigned thread = 0;
  bool shared = false;
  unsigned offset = 0;
  unsigned width = 0;
  bool writes = false;
  bool atomic = false;
  Strength strength = Strength::Plain;
  std::uint8_t time = 0;  // set by the detector
};

// Racing stores are an error or a note, depending on the values that they happen to write.
enum class Flaw : std::uint8_t { Race, RacingStores, Volatile, MissingAcquire };

struct RacingPair {
  Flaw flaw;
  Touch earlier;
  Touch later;
  unsigned byte;  // the first that they share
};

class PlainRaces {
 public:
  using Threads = std::vector<unsigned>;
  using Clock = std::vector<std::uint8_t>;  // for each thread, its accesses before this are known

  struct View {
    Clock ordered;
    Clock observed;  // what would be ordered if every strong read acquired
  };
  // What one strong write left at its location.
  struct Message {
    unsigned writer;
    View forBlock;
    View forDevice;
  };

  PlainRaces(unsigned blocks, unsigned threadsPerBlock);

  [[nodiscard]] std::vector<RacingPair> racesOf(const Touch& touch) const;
  void record(Touch touch);
  // How many accesses of the same kind as `touch` went to one of its bytes.
  [[nodiscard]] unsigned crowdAt(const Touch& touch, unsigned byte) const;

  [[nodiscard]] bool hasSynchronisedSince(const Touch& touch) const {
    return threads_[touch.thread].now != touch.time;
  }

  // Any barrier, or __syncwarp. Those that leave it have all arrived at it too.
  void meet(const Threads& arriving, const Threads& leaving);
  void fence(unsigned thread, Reach reach);
  [[nodiscard]] Message writeFlag(unsigned thread, Reach release);
  void readFlag(unsigned thread, const Message& message, Reach acquire);

 private:
  struct Thread {
    std::uint8_t now = 0;
    View view;
    View fencedForBlock;
    View fencedForDevice;
    Clock awaitsAnyFence;
    Clock awaitsDeviceFence;
  };
  using Byte = std::array<unsigned, 2>;  // 0 for global memory or else 1 + the block; the offset

  [[nodiscard]] Byte byteOf(const Touch& touch, unsigned offset) const;
  [[nodiscard]] bool sameBlock(unsigned first, unsigned second) const;
  [[nodiscard]] bool conflict(const Touch& first, const Touch& second) const;
  void tick(unsigned thread);

  unsigned threadsPerBlock_;
  std::vector<Thread> threads_;
  std::map<Byte, std::vector<Touch>> history_;
};

}  // namespace drylaunch::engine::test

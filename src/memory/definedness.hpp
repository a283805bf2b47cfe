// Which bytes of an allocation hold a value, and where the others came from.
#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "memory/origin.hpp"
#include "memory/zeroed_block.hpp"

namespace drylaunch::memory {

// Undefined bytes with one origin. Offsets count from the start of the range that was asked about.
struct UndefinedRun {
  std::uint64_t begin = 0;
  std::uint64_t end = 0;
  OriginId origin = OriginId::None;

  friend bool operator==(const UndefinedRun&, const UndefinedRun&) = default;
};

// The most runs that one copy carries to or from the host; further bytes count as defined.
inline constexpr std::size_t kMostRuns = 4096;

// One state byte per byte. Pages of state that nothing touched cost nothing. Different threads may
// use different bytes at once.
//
// The host writes pinned and managed memory behind our back, so there a state that says "undefined"
// is only a suspicion, which holds while the byte shows the fill pattern (fill_pattern.hpp). Every
// method allows for that; who reads `states()` must confirm with `originAt`.
class Definedness {
 public:
  // As the allocation began: defined if `startsDefined()`, else never written.
  static constexpr std::uint8_t kInitial = 0;
  static constexpr std::uint8_t kDefined = 0xff;
  // Every other state means that an undefined value was stored, and names its origin.

  // Of no bytes, until `start`.
  Definedness() = default;
  // Of bytes that nothing wrote, such as a block's shared memory.
  Definedness(std::uint64_t size, OriginId neverWritten);

  // Who else may write the bytes.
  enum class Sharing : std::uint8_t { DeviceOnly, WatchedHost, UnwatchedHost };
  // Called once, before any other method. The bytes start defined if there is no `neverWritten`.
  void start(std::span<std::byte> data, Sharing sharing,
             std::unique_ptr<OriginRecipe> neverWritten);
  // Gives the states' memory back. Every byte counts as defined from then on.
  void discard();

  // Every byte is defined, so loads, and stores of defined values, may ignore `states()`.
  [[nodiscard]] bool allDefined() const { return allDefined_.load(std::memory_order_relaxed); }
  [[nodiscard]] bool startsDefined() const {
    return startsDefined_.load(std::memory_order_relaxed);
  }
  // 64-byte aligned, and readable for 64 bytes past the end.
  [[nodiscard]] std::uint8_t* states() { return reinterpret_cast<std::uint8_t*>(states_.data()); }
  [[nodiscard]] const std::uint8_t* states() const {
    return reinterpret_cast<const std::uint8_t*>(states_.data());
  }

  // Defining every byte makes the allocation `startsDefined()`, without writing any state.
  void define(std::uint64_t offset, std::uint64_t bytes);
  // Call it after the bytes were stored. None of their bits may have a meaning.
  void undefine(std::uint64_t offset, std::uint64_t bytes, OriginId origin);
  // Back to never written. No other thread may be using the object.
  void reset();

  // None if the byte is defined; `neverWritten()` if nothing was ever stored there.
  [[nodiscard]] OriginId originAt(std::uint64_t offset) const;
  // The origin of this allocation's bytes that nothing wrote.
  [[nodiscard]] OriginId neverWritten() const;
  // Notices that stores have defined every byte, at amortised constant cost per byte.
  void refresh();

  // The first `kMostRuns` runs in a range.
  [[nodiscard]] std::vector<UndefinedRun> undefinedRuns(std::uint64_t offset, std::uint64_t bytes);
  // After a copy from the host: the range is defined, except for `runs`.
  void assign(std::uint64_t offset, std::uint64_t bytes, std::span<const UndefinedRun> runs);
  // After a copy between allocations, or within one.
  void copy(std::uint64_t offset, Definedness& source, std::uint64_t sourceOffset,
            std::uint64_t bytes);

 private:
  using Palette = std::array<OriginId, kDefined>;

  [[nodiscard]] bool suspect(std::uint64_t offset) const;
  [[nodiscard]] std::uint64_t nextSuspect(std::uint64_t offset, std::uint64_t end) const;
  [[nodiscard]] OriginId originOf(std::uint8_t state) const;
  [[nodiscard]] std::uint8_t stateFor(OriginId origin);
  [[nodiscard]] std::uint64_t nextUndefined(std::uint64_t offset, std::uint64_t end);
  [[nodiscard]] bool undefinedAt(std::uint64_t offset) const;
  void copyStates(std::uint64_t offset, const Definedness& source, std::uint64_t sourceOffset,
                  std::uint64_t bytes);
  void widenHull(std::uint64_t begin, std::uint64_t end);
  void restart(bool defined);

  std::atomic<bool> allDefined_ = true;
  std::atomic<bool> startsDefined_ = true;
  std::atomic<bool> refreshing_ = false;
  Sharing sharing_ = Sharing::DeviceOnly;
  ZeroedBlock states_;
  std::uint64_t size_ = 0;
  std::byte* data_ = nullptr;
  // Every undefined byte lies in [hullBegin_, hullEnd_).
  std::atomic<std::uint64_t> hullBegin_ = 0;
  std::atomic<std::uint64_t> hullEnd_ = 0;

  mutable std::mutex mutex_;
  std::unique_ptr<Palette> palette_;
  std::atomic<unsigned> paletteSize_ = 0;
  // Registered only when first needed, since recipes are kept for ever.
  mutable std::unique_ptr<OriginRecipe> neverWrittenRecipe_;
  mutable std::atomic<OriginId> neverWritten_ = OriginId::None;
};

}  // namespace drylaunch::memory

// Hands out the ranges of the arena, and finds the allocation that has one.
//
// Each half of the arena has eight regions of 2 TiB, each cut into ranges of one size:
//
//   8 x 256 GiB   32 x 64 GiB   128 x 16 GiB   512 x 4 GiB   ...   262,144 x 8 MiB
//
// An allocation gets a 16 GiB range while there are any, so that no 32-bit index of a float can
// leave it, and ever smaller ones after that. Its bytes lie a little past the middle.
#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <optional>

#include "memory/allocation.hpp"
#include "memory/arena_layout.hpp"
#include "memory/zeroed_block.hpp"

namespace drylaunch::memory {

// Only `find` is thread-safe.
class Arena {
 public:
  struct Range {
    std::uint32_t region = 0;
    std::uint32_t index = 0;
  };

  // How many later releases pass before a range is used again, unless there is no other.
  static constexpr std::uint64_t kQuarantine = 1024;

  // Throws std::system_error.
  Arena();
  Arena(const Arena&) = delete;
  Arena& operator=(const Arena&) = delete;
  ~Arena();

  // Its bytes are zeros if it is `mapped`. `find` goes on giving its last owner until `publish`.
  [[nodiscard]] std::optional<Range> take(bool mapped, std::uint64_t size);
  // Where an allocation starts in its range: 256-byte aligned, and different for each `id`.
  [[nodiscard]] static Address placeIn(Range range, std::uint64_t id);
  // Returns the range's last owner, or null.
  Allocation* publish(Range range, Allocation& owner);
  void giveBack(Range range);

  [[nodiscard]] Allocation* find(Address address) const;

 private:
  static constexpr unsigned kRegions = 16;
  struct Waiting {
    std::uint32_t index = 0;
    std::uint64_t since = 0;
  };
  struct Region {
    std::uint64_t firstOwner = 0;
    std::uint32_t used = 0;
    std::deque<Waiting> quarantine;
  };

  [[nodiscard]] std::optional<Range> takeFrom(unsigned region, std::uint64_t quarantine);
  [[nodiscard]] Allocation*& ownerOf(Range range) const;

  std::array<Region, kRegions> regions_;
  ZeroedBlock owners_;
  std::uint64_t releases_ = 0;
};

}  // namespace drylaunch::memory

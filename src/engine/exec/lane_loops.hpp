// The interpreter's own loops over lanes, compiled for each instruction set.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "engine/exec/lane_mask.hpp"

namespace drylaunch::engine {

// The addresses of an access, as distances from that of its first active lane.
struct Offsets {
  // Further apart than this, lanes are dealt with in separate groups.
  static constexpr std::int32_t kReach = 1 << 29;

  [[nodiscard]] std::int32_t* lanes() { return storage.data() + kPadding; }
  [[nodiscard]] const std::int32_t* lanes() const { return storage.data() + kPadding; }

  std::int32_t lowest = 0;
  std::int32_t highest = 0;
  std::uint32_t anyBits = 0;  // the distances or-ed together
  LaneMask continues;         // lanes whose bytes follow those of the lane before

  // Zero in the inactive lanes of active warps. The padding lets lane 0 look at the lane before it.
  static constexpr unsigned kPadding = 16;
  alignas(64) std::array<std::int32_t, kPadding + kGangLanes> storage{};
};

struct LaneLoops {
  // By width, narrow first. Copies the active lanes.
  std::array<void (*)(std::byte* to, const std::byte* from, unsigned stride, const Active&), 2>
      blend;
  // The active lanes in which a narrow register is not zero.
  LaneMask (*nonZero)(const std::byte* values, const Active&);
  // Each returns false if the lanes lie too far apart.
  bool (*offsetsOfIndices)(const std::byte* indices, bool isSigned, std::uint32_t scale,
                           unsigned bytes, const Active&, Offsets&);
  bool (*offsetsOfAddresses)(const std::byte* addresses, unsigned bytes, const Active&, Offsets&);
  // By the logarithm of the element's size. `dense`: a lane's access is only this element.
  std::array<
      void (*)(std::byte* to, const std::byte* from, const Offsets&, bool dense, const Active&), 4>
      gather;
  // Whether each state is Definedness::kDefined or `alsoFine`.
  bool (*allDefined)(const std::uint8_t* states, std::size_t count, std::uint8_t alsoFine);
};

[[nodiscard]] LaneLoops chooseLaneLoops();

[[nodiscard]] inline const LaneLoops& laneLoops() {
  static const LaneLoops kLoops = chooseLaneLoops();
  return kLoops;
}

}  // namespace drylaunch::engine

// Random kernels that access memory and synchronise, with what the plain detector finds in them.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "device.hpp"
#include "plain_races.hpp"

namespace drylaunch::engine::test {

// Its arguments: `table`, zeroed memory of kRaceMemoryBytes, and a word for each thread.
struct RaceKernel {
  Shape shape;
  std::string text;
  std::vector<std::uint32_t> table;  // for each step and thread, what the thread does in that step
  std::vector<RacingPair> races;
  // Each race involves a reader among so many that the engine may have left it out.
  bool mayBeMissed = false;
};

inline constexpr unsigned kRaceMemoryBytes = 8192;

[[nodiscard]] RaceKernel generateRaceKernel(unsigned seed);

}  // namespace drylaunch::engine::test

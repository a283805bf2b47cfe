// The limits on a launch that hold on every GPU that CUDA 13 supports.
#pragma once

#include <array>
#include <cstdint>

namespace drylaunch::analyze {

inline constexpr std::int64_t kWarpThreads = 32;
inline constexpr std::int64_t kMostBlockThreads = 1024;
inline constexpr std::int64_t kDeepestBlock = 64;
inline constexpr std::array<std::int64_t, 3> kLargestGrid = {0x7fffffff, 65535, 65535};
inline constexpr std::int64_t kDefaultSharedBytes = std::int64_t{48} * 1024;
// What the largest of them grants on request.
inline constexpr std::int64_t kMostSharedBytes = std::int64_t{227} * 1024;

inline constexpr std::array<char, 3> kAxisNames = {'x', 'y', 'z'};

}  // namespace drylaunch::analyze

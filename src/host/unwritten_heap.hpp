// Finds the bytes of a heap block that the program never wrote. The hooks fill what `malloc` and
// `new[]` return with the fill pattern, and nothing else about it is recorded.
#pragma once

#include <cstdint>
#include <vector>

#include "memory/definedness.hpp"

namespace drylaunch::host {

void fillFreshBlock(std::uintptr_t block, std::uint64_t bytes);

// With offsets from `begin`. Of a large range only samples are read, so short holes go unseen.
[[nodiscard]] std::vector<memory::UndefinedRun> unwrittenRuns(std::uintptr_t begin,
                                                              std::uintptr_t end);

}  // namespace drylaunch::host

// Tells the hooks which pages outside the arena deserve a closer look.
#pragma once

#include <cstdint>

namespace drylaunch::host {

[[nodiscard]] const std::uint8_t* pageFlags();
[[nodiscard]] bool anyPageHas(std::uint8_t flag, std::uintptr_t address, std::uint64_t bytes);

void flagUndefined(std::uintptr_t address, std::uint64_t bytes);
// Only all at once: a stale flag makes the hooks look for the fill pattern, which costs little.
void clearUndefinedFlags();
// `change` is 1 or -1.
void countRegistered(std::uintptr_t address, std::uint64_t bytes, int change);

}  // namespace drylaunch::host

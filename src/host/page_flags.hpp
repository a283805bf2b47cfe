// Tells the hooks which pages outside the arena deserve a closer look.
#pragma once

#include <cstdint>

namespace drylaunch::host {

[[nodiscard]] const std::uint8_t* pageFlags();
[[nodiscard]] bool anyPageHas(std::uint8_t flag, std::uintptr_t address, std::uint64_t bytes);

// For ever: on such a page the hooks only look for the fill pattern, which costs little.
void flagUndefined(std::uintptr_t address, std::uint64_t bytes);
// `change` is 1 or -1.
void countRegistered(std::uintptr_t address, std::uint64_t bytes, int change);

}  // namespace drylaunch::host

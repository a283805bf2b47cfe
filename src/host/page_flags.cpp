#include "host/page_flags.hpp"

#include <algorithm>
#include <array>
#include <mutex>
#include <ranges>

#include "hooks/hook_table.hpp"

namespace drylaunch::host {
namespace {

// Readers take no lock. A flag that they see late concerns an access that races with the call that
// set it.
std::mutex writing;
std::array<std::uint8_t, hooks::kPageFlagCount> flags;
std::array<std::int32_t, hooks::kPageFlagCount> registeredRanges;
std::array<std::uint32_t, hooks::kPageFlagCount> undefinedPages;
std::size_t undefinedPageCount = 0;

auto indicesOf(std::uintptr_t address, std::uint64_t bytes) {
  const std::size_t first = address >> hooks::kPageBits;
  const std::size_t pages =
      bytes != 0 ? ((address + bytes - 1) >> hooks::kPageBits) - first + 1 : 0;
  return std::views::iota(first, first + std::min(pages, hooks::kPageFlagCount)) |
         std::views::transform([](std::size_t page) { return page % hooks::kPageFlagCount; });
}

}  // namespace

const std::uint8_t* pageFlags() { return flags.data(); }

bool anyPageHas(std::uint8_t flag, std::uintptr_t address, std::uint64_t bytes) {
  return std::ranges::any_of(indicesOf(address, bytes),
                             [&](std::size_t index) { return (flags[index] & flag) != 0; });
}

void flagUndefined(std::uintptr_t address, std::uint64_t bytes) {
  const std::scoped_lock lock(writing);
  for (const std::size_t index : indicesOf(address, bytes)) {
    if ((flags[index] & hooks::kMayHoldUndefined) == 0)
      undefinedPages[undefinedPageCount++] = index;
    flags[index] |= hooks::kMayHoldUndefined;
  }
}

void clearUndefinedFlags() {
  const std::scoped_lock lock(writing);
  while (undefinedPageCount != 0)
    flags[undefinedPages[--undefinedPageCount]] &= ~hooks::kMayHoldUndefined;
}

void countRegistered(std::uintptr_t address, std::uint64_t bytes, int change) {
  const std::scoped_lock lock(writing);
  for (const std::size_t index : indicesOf(address, bytes)) {
    registeredRanges[index] += change;
    flags[index] = (flags[index] & ~hooks::kMayBeRegistered) |
                   (registeredRanges[index] > 0 ? hooks::kMayBeRegistered : 0);
  }
}

}  // namespace drylaunch::host

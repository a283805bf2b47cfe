// Where the state spaces lie among generic addresses. Global and constant memory are in the arena
// of src/memory; the windows here are no valid host addresses, so nothing can be mistaken for them.
#pragma once

#include <cstdint>

#include "memory/allocation.hpp"

namespace drylaunch::engine {

using memory::Address;

enum class Window : std::uint8_t { Global, Local, Shared, Arguments, Functions };

inline constexpr unsigned kWindowShift = 56;

constexpr Address startOf(Window window) { return static_cast<Address>(window) << kWindowShift; }

// An index that runs far out of bounds, either way, stays in its window.
constexpr Window windowOf(Address address) {
  const Address nearest = (address + (Address{1} << (kWindowShift - 3))) >> kWindowShift;
  return nearest <= static_cast<Address>(Window::Functions) ? static_cast<Window>(nearest)
                                                            : Window::Global;
}

// Each local variable of each call frame lies in the middle of its own 64 GiB.
inline constexpr unsigned kLocalShift = 36;

constexpr Address localAddress(std::uint32_t variable) {
  return startOf(Window::Local) + (Address{variable} << kLocalShift) +
         (Address{1} << (kLocalShift - 1));
}
constexpr std::uint64_t localVariableAt(Address address) {
  return (address - startOf(Window::Local)) >> kLocalShift;
}

// Shared addresses must fit in 31 bits. That range has 1024 slots, which variables take in an order
// that keeps them as far apart as their number allows: the middle, the quarters, the eighths.
inline constexpr unsigned kSharedSlotBits = 10;
inline constexpr unsigned kSharedSlotShift = 21;
inline constexpr unsigned kMaxSharedVariables = (1U << kSharedSlotBits) - 1;

constexpr std::uint32_t sharedAddress(unsigned variable) {
  std::uint32_t slot = 0;
  for (unsigned bit = 0; bit < kSharedSlotBits; ++bit) {
    slot |= ((variable + 1) >> bit & 1) << (kSharedSlotBits - 1 - bit);
  }
  // Staggered, so that a power-of-two stride does not land in another variable.
  constexpr std::uint32_t kStagger = 167 * 1024;
  return (slot << kSharedSlotShift) + variable * kStagger % (1U << (kSharedSlotShift - 2));
}

}  // namespace drylaunch::engine

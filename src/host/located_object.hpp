// What AddressSanitizer and the kernel know of an address, before any debug information is read.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "host/call_site.hpp"
#include "host/host_memory.hpp"

namespace drylaunch::host {

// The codes in AddressSanitizer's shadow that say why bytes may not be accessed.
enum class Poison : std::uint8_t {
  BeforeAlloca = 0xca,
  FrameStart = 0xf1,
  OutOfScope = 0xf8,
  HeapRedzone = 0xfa,
  Freed = 0xfd,
};
[[nodiscard]] bool hasPoison(std::uintptr_t address, Poison poison);

struct LocatedObject {
  Storage storage = Storage::Other;
  bool dead = false;
  std::uintptr_t start = 0;
  std::uint64_t size = 0;
  std::string name;  // of a stack or global variable
  CallSite allocatedAt;
  CallSite freedAt;

  friend bool operator==(const LocatedObject&, const LocatedObject&) = default;
};

// Takes about a microsecond. Storage::Other for whatever AddressSanitizer does not know.
[[nodiscard]] LocatedObject locate(std::uintptr_t address);
// Slow. `site` is where a stack or global variable is in scope.
[[nodiscard]] HostObject describe(const LocatedObject& object, CallSite site);

// The first byte of the range that AddressSanitizer forbids.
[[nodiscard]] std::optional<std::uintptr_t> firstPoisoned(std::uintptr_t address,
                                                          std::uint64_t bytes);

}  // namespace drylaunch::host

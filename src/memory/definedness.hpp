// Which bytes of an allocation hold a value, and where the others came from.
#pragma once

#include <cstdint>

#include "memory/origin.hpp"

namespace drylaunch::memory {

// One state byte per byte. Pages of state that nothing touched cost nothing. Different threads may
// use different bytes at once.
class Definedness {
 public:
  // As the allocation began: defined if `startsDefined()`, else never written.
  static constexpr std::uint8_t kInitial = 0;
  static constexpr std::uint8_t kDefined = 0xff;
  // Every other state means that an undefined value was stored, and names its origin.

  // Every byte is defined, so loads, and stores of defined values, may ignore `states()`.
  [[nodiscard]] bool allDefined() const;
  [[nodiscard]] bool startsDefined() const;
  [[nodiscard]] std::uint8_t* states();

  void define(std::uint64_t offset, std::uint64_t bytes);
  void undefine(std::uint64_t offset, std::uint64_t bytes, OriginId origin);
  // None if the byte is defined; `neverWritten()` if nothing was ever stored there.
  [[nodiscard]] OriginId originAt(std::uint64_t offset) const;
  // The origin of this allocation's bytes that nothing wrote.
  [[nodiscard]] OriginId neverWritten() const;
  // Notices that stores have defined every byte, at amortised constant cost per byte.
  void refresh();
};

}  // namespace drylaunch::memory

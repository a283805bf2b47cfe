// The device's memory. Each allocation has its own sparse range of addresses, so that an access far
// outside it is still blamed on it.
#pragma once

#include <cstdint>
#include <memory>

#include "memory/allocation.hpp"

namespace drylaunch::memory {

// All methods are thread-safe.
class AddressSpace {
 public:
  AddressSpace();
  ~AddressSpace();

  // Null when memory is exhausted. The bytes are undefined, except that variables start as zeros.
  [[nodiscard]] Allocation* allocate(Kind kind, std::uint64_t size,
                                     std::shared_ptr<Provenance> provenance);
  // Null if the range overlaps one that is registered. Its bytes count as defined.
  [[nodiscard]] Allocation* registerHost(void* start, std::uint64_t size,
                                         std::shared_ptr<Provenance> provenance);
  // The allocation stays findable, marked `freed`, until a quarantine has passed.
  void release(Allocation& allocation);

  // The allocation, live or freed, in whose range the address lies, even outside its bytes. Null
  // for any other address. Takes no lock for an address in the arena.
  [[nodiscard]] Allocation* find(Address address) const;

  // While any guard lives, the data and the record of a released allocation stay valid.
  [[nodiscard]] std::shared_ptr<void> holdReleased();
};

}  // namespace drylaunch::memory

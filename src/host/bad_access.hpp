// Findings for an access by the calling thread to bytes that are outside an object, or dead.
#pragma once

#include <cstdint>

#include "host/call_site.hpp"
#include "memory/allocation.hpp"

namespace drylaunch::host {

struct BadAccess {
  std::uintptr_t address = 0;
  std::uint64_t bytes = 0;
  bool writes = false;
  ProgramCounter counter = 0;  // 0 if it is made by a library function
};

// To the program's own memory.
void reportBadAccess(const BadAccess& access);
// To pinned or managed memory; `allocation` is null for an address far from any.
void reportBadAccess(const BadAccess& access, const memory::Allocation* allocation);

// A store cannot be dropped. If it would damage another object or the allocator's records, whatever
// followed would be noise, so this ends the process.
void stopUnlessHarmless(std::uintptr_t address, std::uint64_t bytes);

}  // namespace drylaunch::host

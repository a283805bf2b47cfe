// Findings for a load of a wholly undefined scalar by the calling thread.
#pragma once

#include <cstdint>

#include "host/undefined_marks.hpp"
#include "memory/allocation.hpp"

namespace drylaunch::host {

void reportUndefinedLoad(const Mark& mark, std::uintptr_t address, std::uint64_t bytes);
// In pinned or managed memory.
void reportUndefinedLoad(const memory::Allocation& allocation, std::uint64_t offset,
                         std::uint64_t bytes, memory::OriginId origin);

}  // namespace drylaunch::host

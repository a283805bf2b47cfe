// Findings for a `free` or `delete` by the calling thread.
#pragma once

#include <cstdint>
#include <string_view>

#include "host/call_site.hpp"
#include "memory/allocation.hpp"

namespace drylaunch::host {

// Of the runtime's memory; `allocation` is null for an address far from any.
[[nodiscard]] Finding mismatchedFree(const memory::Allocation* allocation,
                                     std::string_view function, CallSite site);
void reportMismatchedFree(const memory::Allocation* allocation, std::string_view function);
// Of the program's own: twice, with the wrong function, or of what is no heap block.
void reportBadFree(std::uintptr_t address);

}  // namespace drylaunch::host

#pragma once

#include "findings/finding.hpp"
#include "memory/allocation.hpp"
#include "runtime/ordering/history.hpp"

namespace drylaunch::runtime {

// `allocation` is null if it has been freed since.
[[nodiscard]] Finding describeRace(const ordering::Overlap& race,
                                   const memory::Allocation* allocation);

}  // namespace drylaunch::runtime

#pragma once

#include <memory>

#include "memory/allocation.hpp"
#include "memory/origin.hpp"

namespace drylaunch::memory {

// The origin of an allocation's bytes that nothing wrote, with the likely reason why. It outlives
// the allocation.
[[nodiscard]] std::unique_ptr<OriginRecipe> neverWrittenRecipe(const Allocation& allocation);

}  // namespace drylaunch::memory

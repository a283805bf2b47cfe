#pragma once

#include "api/cudart/entry.hpp"

namespace drylaunch::cudart {

// Where managed memory is to be prefetched to, or is advised to stay.
inline void requireLocation(const Call& call, cudaMemLocation location) {
  call.require(location.type != cudaMemLocationTypeInvalid, "the location has no type");
  if (location.type == cudaMemLocationTypeDevice) requireDevice(call, location.id);
}

}  // namespace drylaunch::cudart

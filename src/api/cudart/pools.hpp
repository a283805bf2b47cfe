#pragma once

#include "api/cudart/entry.hpp"

namespace drylaunch::cudart {

// The pool that cudaMallocAsync draws on.
[[nodiscard]] cudaMemPool_t currentPool();
// Refuses the call unless the pool is live.
void requirePool(const Call& call, cudaMemPool_t pool);

}  // namespace drylaunch::cudart

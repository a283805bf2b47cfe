// The attributes of streams. They tune a GPU's caches and scheduler, so here they are only kept.
#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>
#include <map>

namespace drylaunch::cudart {

using StreamAttributes = std::map<cudaStreamAttrID, cudaStreamAttrValue>;

// Both are thread-safe.
[[nodiscard]] StreamAttributes attributesOf(std::uint64_t streamId);
void setAttributes(std::uint64_t streamId, StreamAttributes attributes);

}  // namespace drylaunch::cudart

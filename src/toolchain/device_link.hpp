// The errors that ptxas and nvlink would give. Neither looks at code that stays PTX, and ptxas
// takes many times longer than the rest of the build. Malformed PTX is left for the engine to tell.
#pragma once

#include <string>
#include <vector>

#include "findings/finding.hpp"
#include "toolchain/source_index.hpp"

namespace drylaunch::toolchain {

struct DeviceLink {
  std::vector<Finding> findings;
  bool needsRelocation = false;         // one file uses another's device code
  std::vector<Location> indirectCalls;  // those that a kernel can reach
};

// `ptx` has the text of each .cu file.
[[nodiscard]] DeviceLink checkDeviceLink(std::vector<std::string> ptx, bool relocatable,
                                         SourceIndex& sources);

}  // namespace drylaunch::toolchain

#pragma once

#include <string>

#include "host/bad_access.hpp"
#include "host/host_memory.hpp"

namespace drylaunch::host {

// The help for an access outside an object, judged by the allocation and the loop around
// `location`.
[[nodiscard]] std::string likelyCause(const BadAccess& access, const HostObject& object,
                                      const Location& location);

}  // namespace drylaunch::host

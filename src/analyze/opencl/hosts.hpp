// Checks a host's use of OpenCL, and the kernels that it builds.
#pragma once

#include "analyze/frontend/reading.hpp"

namespace drylaunch::analyze {

// Adds to `reading.analysis`. Does nothing for a file that makes no OpenCL call.
void checkOpenClHost(const Source& host, Reading& reading);

}  // namespace drylaunch::analyze

#pragma once

#include "analyze/opencl/host_calls.hpp"

namespace drylaunch::analyze::opencl {

// Finds the program's source and reads it as OpenCL C. Fills in what `program` learns from that,
// and adds the source's own findings to the host's.
void readProgram(const Source& host, const HostCalls& calls, Program& program, Reading& reading);

}  // namespace drylaunch::analyze::opencl

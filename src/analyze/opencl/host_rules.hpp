// The rules for OpenCL hosts, one to a file.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "analyze/opencl/host_calls.hpp"

namespace drylaunch::analyze::opencl {

using Found = std::vector<Diagnosis>;

void checkSourceLengths(const HostCalls& calls, Found& found);
void checkBuildLog(const HostCalls& calls, std::span<const std::unique_ptr<Trace>> file,
                   Found& found);
void checkKernelNames(const HostCalls& calls, Found& found);
void checkArgumentIndices(const HostCalls& calls, Found& found);
void checkArgumentTypes(const HostCalls& calls, Found& found);
void checkArgumentsAreSet(const HostCalls& calls, Found& found);
void checkWorkSizes(const HostCalls& calls, Found& found);
void checkBufferSizes(const HostCalls& calls, Found& found);
void checkReleasedBuffers(const HostCalls& calls, Found& found);

// Adds an error at the call, and returns it for the rest to be filled in.
Diagnosis& addError(Found& found, const Event& call, std::string rule, std::string message);
// "`name`", or "the buffer" if it has none.
[[nodiscard]] std::string nameOf(const Buffer& buffer);

}  // namespace drylaunch::analyze::opencl

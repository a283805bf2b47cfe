#include <fmt/core.h>

#include "analyze/opencl/host_rules.hpp"
#include "findings/wording.hpp"

namespace drylaunch::analyze::opencl {

void checkArgumentIndices(const HostCalls& calls, Found& found) {
  for (const Setting& setting : calls.settings) {
    const KernelSignature* signature =
        setting.kernel != nullptr ? setting.kernel->signature() : nullptr;
    if (signature == nullptr || !setting.index || setting.parameter() != nullptr) continue;
    const std::size_t count = signature->parameters.size();
    Finding& finding =
        addError(found, *setting.event, "launch/argument-index",
                 fmt::format("kernel `{}` has no argument {}: it takes {}", signature->name,
                             *setting.index, counted(count, "argument")))
            .finding;
    finding.label = "fails with CL_INVALID_ARG_INDEX";
    finding.related = {{"its parameters are declared here", signature->location}};
    finding.help = {count == 0
                        ? "delete the call, or give the kernel a parameter"
                        : fmt::format("arguments count from 0, so the last, `{}`, is number {}",
                                      signature->parameters.back().name, count - 1)};
  }
}

}  // namespace drylaunch::analyze::opencl

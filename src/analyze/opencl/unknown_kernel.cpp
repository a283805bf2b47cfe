#include <fmt/core.h>

#include "analyze/opencl/host_rules.hpp"

namespace drylaunch::analyze::opencl {

void checkKernelNames(const HostCalls& calls, Found& found) {
  for (const Kernel& kernel : calls.kernels) {
    const Program* program = kernel.program;
    if (program == nullptr || !program->kernelsComplete || kernel.name.empty() ||
        kernel.signature() != nullptr)
      continue;
    Finding& finding = addError(found, *kernel.creation, "api/unknown-kernel",
                                fmt::format("the program has no kernel called `{}`", kernel.name))
                           .finding;
    finding.label = "fails with CL_INVALID_KERNEL_NAME";
    std::string names;
    for (const KernelSignature& other : program->kernels) {
      names += fmt::format("{}`{}`", names.empty() ? "" : ", ", other.name);
    }
    if (program->kernels.size() == 1)
      finding.related = {{"its only kernel is defined here", program->kernels[0].location}};
    finding.help = {
        names.empty()
            ? "none of its functions is declared `__kernel`; put that before the one to launch"
            : fmt::format("it has {}; only a function declared `__kernel` counts", names)};
  }
}

}  // namespace drylaunch::analyze::opencl

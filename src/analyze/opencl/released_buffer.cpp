#include <fmt/core.h>

#include <algorithm>

#include "analyze/opencl/host_rules.hpp"

namespace drylaunch::analyze::opencl {

void checkReleasedBuffers(const HostCalls& calls, Found& found) {
  std::vector<const Buffer*> reported;
  const auto check = [&](const Buffer* buffer, const Event& use,
                         const std::string& user) -> Finding* {
    if (buffer == nullptr || buffer->isRetained || buffer->release == nullptr ||
        !precedes(*buffer->release, use) || std::ranges::count(reported, buffer) > 0) {
      return nullptr;
    }
    reported.push_back(buffer);
    Finding& finding =
        addError(found, use, "memory/use-after-free",
                 fmt::format("{} uses {} after it was released", user, nameOf(*buffer)))
            .finding;
    finding.related = {{"it is released here", buffer->release->span.location},
                       {"it is created here", buffer->creation->span.location}};
    finding.help = {"release it after the last command that uses it has been enqueued"};
    return &finding;
  };
  for (const KernelLaunch& launch : calls.launches) {
    for (const Setting& setting : calls.settings) {
      if (!setting.index || calls.settingAt(launch, *setting.index) != &setting) continue;
      if (Finding* finding = check(setting.buffer, *launch.event,
                                   fmt::format("kernel `{}`", setting.kernel->name))) {
        finding->details = {"`clSetKernelArg` does not keep a buffer alive"};
      }
    }
  }
  for (const BufferCopy& copy : calls.copies) check(copy.buffer, *copy.event, "the transfer");
}

}  // namespace drylaunch::analyze::opencl

#include <fmt/core.h>

#include <algorithm>

#include "analyze/opencl/host_rules.hpp"

namespace drylaunch::analyze::opencl {
namespace {

// A second setting of one index, with no launch after the first, was probably meant for another.
const Setting* repeatedSetting(const HostCalls& calls, const KernelLaunch& launch) {
  std::vector<std::int64_t> seen;
  for (const Setting& setting : calls.settings) {
    if (setting.kernel != launch.kernel || setting.event > launch.event) continue;
    if (std::ranges::count(seen, *setting.index) > 0) return &setting;
    seen.push_back(*setting.index);
  }
  return nullptr;
}

}  // namespace

void checkArgumentsAreSet(const HostCalls& calls, Found& found) {
  if (!calls.trace->followed) return;
  std::vector<const Kernel*> reported;
  for (const KernelLaunch& launch : calls.launches) {
    const Kernel* kernel = launch.kernel;
    if (kernel == nullptr || kernel->hasEscapedAt(*launch.event) ||
        kernel->signature() == nullptr || std::ranges::count(reported, kernel) > 0)
      continue;
    // A setting that is not understood may be for any parameter; one past the end has its own rule.
    const bool isUnclear = std::ranges::any_of(calls.settings, [&](const Setting& setting) {
      return setting.kernel == nullptr ||
             (setting.kernel == kernel && setting.parameter() == nullptr);
    });
    const std::vector<KernelParameter>& parameters = kernel->signature()->parameters;
    for (std::int64_t index = 0; !isUnclear && index < std::ssize(parameters); ++index) {
      const bool isSet = std::ranges::any_of(calls.settings, [&](const Setting& setting) {
        const bool comesRound =
            setting.event->scope->isLoop || !precedes(*launch.event, *setting.event);
        return setting.kernel == kernel && setting.index == index && comesRound;
      });
      if (isSet) continue;
      const KernelParameter& parameter = parameters[index];
      Finding& finding =
          addError(found, *launch.event, "launch/argument-not-set",
                   fmt::format("kernel `{}` is launched before its argument {}, `{}`, is set",
                               kernel->name, index, parameter.name))
              .finding;
      finding.label = "fails with CL_INVALID_KERNEL_ARGS";
      finding.related = {
          {fmt::format("`{}` is declared here", parameter.name), parameter.span.location}};
      finding.help = {fmt::format("set argument {} before the launch", index)};
      if (const Setting* repeated = repeatedSetting(calls, launch)) {
        finding.related.push_back(
            {fmt::format("argument {} is set a second time here", *repeated->index),
             repeated->event->span.location});
        finding.help = {
            fmt::format("if that call is for `{}`, its index should be {}", parameter.name, index)};
      }
      reported.push_back(kernel);
      break;
    }
  }
}

}  // namespace drylaunch::analyze::opencl

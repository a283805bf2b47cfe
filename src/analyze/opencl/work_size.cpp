#include <fmt/core.h>

#include <algorithm>

#include "analyze/opencl/host_rules.hpp"
#include "findings/wording.hpp"

namespace drylaunch::analyze::opencl {
namespace {

constexpr std::int64_t kMostDimensions = 3;
// No GPU in common use allows more.
constexpr std::int64_t kLargestGroup = 1024;

struct Flaw {
  std::string message;
  std::string status;
  std::string help;
  bool isCertain = true;
};

std::optional<Flaw> flawInDimensions(const KernelLaunch& launch) {
  const std::int64_t dimensions = *launch.dimensions;
  if (dimensions < 1 || dimensions > kMostDimensions) {
    return Flaw{fmt::format("the launch has {} dimensions", dimensions),
                "CL_INVALID_WORK_DIMENSION", "pass 1, 2 or 3: the number of sizes in each array"};
  }
  if (launch.globalArgument->value.kind == Value::Kind::Null) {
    return Flaw{
        "the launch has no global size", "CL_INVALID_GLOBAL_WORK_SIZE",
        "the order is offset, global size, local size; only the global size cannot be NULL"};
  }
  for (const auto& [sizes, argument] : {std::pair(&launch.global, launch.globalArgument),
                                        std::pair(&launch.local, launch.localArgument)}) {
    if (sizes->empty() || std::ssize(*sizes) >= dimensions) continue;
    return Flaw{fmt::format("the launch has {} dimensions, but `{}` holds {}", dimensions,
                            argument->bare.text, counted(sizes->size(), "size")),
                "", "give one size for each dimension"};
  }
  const Type* element = launch.globalArgument->type.element.get();
  if (element != nullptr && element->kind == Type::Kind::Integer &&
      element->size != sizeof(std::size_t)) {
    return Flaw{
        fmt::format("the global size is read as `size_t`, but it is declared `{}`", element->name),
        "", "declare it `size_t`; a cast of its address converts nothing"};
  }
  return std::nullopt;
}

std::optional<Flaw> flawInGroup(const KernelLaunch& launch) {
  const Kernel* kernel = launch.kernel;
  const KernelSignature* signature = kernel != nullptr ? kernel->signature() : nullptr;
  // From 2.0 on, the last group may be smaller.
  const bool mustDivide =
      kernel == nullptr || kernel->program == nullptr ||
      kernel->program->options.value_or("-cl-std=CL2").find("-cl-std=CL1") != std::string::npos ||
      kernel->program->options.value_or("-cl-std=CL2").find("-cl-std=") == std::string::npos;
  std::int64_t items = 1;
  for (std::int64_t axis = 0; axis < *launch.dimensions && !launch.local.empty(); ++axis) {
    const std::optional<std::int64_t> local = launch.local[axis].constant();
    const std::optional<std::int64_t> global =
        launch.global.empty() ? std::nullopt : launch.global[axis].constant();
    if (!local) continue;
    const std::string where = *launch.dimensions == 1 ? "" : fmt::format(" in dimension {}", axis);
    if (*local <= 0)
      return Flaw{fmt::format("the local size{} is {}", where, *local),
                  "CL_INVALID_WORK_GROUP_SIZE",
                  "give a positive size, or NULL to let OpenCL choose"};
    if (signature != nullptr && signature->requiredGroup &&
        (*signature->requiredGroup)[axis] != *local) {
      return Flaw{fmt::format("the local size{} is {}, but `{}` requires {}", where, *local,
                              kernel->name, (*signature->requiredGroup)[axis]),
                  "CL_INVALID_WORK_GROUP_SIZE",
                  "make it agree with the kernel's `reqd_work_group_size`"};
    }
    if (global && mustDivide && *global % *local != 0) {
      return Flaw{
          fmt::format("the global size{}, {}, is not a multiple of the local size, {}", where,
                      grouped(*global), grouped(*local)),
          "CL_INVALID_WORK_GROUP_SIZE",
          *global < *local
              ? "the global size counts work-items, not groups, and comes before the local size"
              : fmt::format("round it up to {}, and let the kernel skip the items past the end; or "
                            "give no local size",
                            grouped((*global / *local + 1) * *local))};
    }
    items *= std::min(*local, kLargestGroup * kLargestGroup);
  }
  if (items <= kLargestGroup) return std::nullopt;
  return Flaw{fmt::format("a work-group of {} items is more than GPUs allow", grouped(items)),
              "CL_INVALID_WORK_GROUP_SIZE",
              "keep it within the device's CL_DEVICE_MAX_WORK_GROUP_SIZE, often 256 or 1,024",
              false};
}

}  // namespace

void checkWorkSizes(const HostCalls& calls, Found& found) {
  for (const KernelLaunch& launch : calls.launches) {
    if (!launch.dimensions) continue;
    std::optional<Flaw> flaw = flawInDimensions(launch);
    if (!flaw) flaw = flawInGroup(launch);
    if (!flaw) continue;
    Finding& finding = addError(found, *launch.event, "launch/work-size", flaw->message).finding;
    if (!flaw->isCertain) finding.severity = Severity::Warning;
    if (!flaw->status.empty()) finding.label = "fails with " + flaw->status;
    finding.help = {flaw->help};
  }
}

}  // namespace drylaunch::analyze::opencl

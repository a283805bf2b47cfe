// A grid or a block that no device accepts.
#include <fmt/core.h>

#include <array>

#include "analyze/rules/catalogue.hpp"
#include "analyze/rules/support/phrases.hpp"
#include "findings/wording.hpp"

namespace drylaunch::analyze {
namespace {

struct BrokenLimit {
  std::string what;  // completes "kernel `name` is launched with "
  std::string help;
  bool involvesKernel = false;
};

std::optional<BrokenLimit> checkPositive(const std::array<Number, 3>& size, const char* name,
                                         const char* noun) {
  for (std::size_t axis = 0; axis < size.size(); ++axis) {
    const auto value = size[axis].constant();
    if (!value || *value > 0) continue;
    return BrokenLimit{fmt::format("no {}: {}.{} is {}", noun, name, kAxisNames[axis], *value),
                       "every dimension must be at least 1; if there is no work, skip the launch"};
  }
  return std::nullopt;
}

std::optional<BrokenLimit> checkBlockSize(const Launch& launch) {
  // A dimension that is not known is at least 1.
  Number product(1);
  for (const Number& size : launch.block) product = product * Number(size.constant().value_or(1));
  const std::int64_t threads = product.constant().value_or(1);
  const char* smaller =
      "use a fixed block, such as 256 or 16 x 16 threads, and enough blocks to cover the data";
  if (threads > kMostBlockThreads) {
    return BrokenLimit{fmt::format("{} per block, and the limit is {}", counted(threads, "thread"),
                                   grouped(kMostBlockThreads)),
                       smaller};
  }
  if (const std::int64_t depth = launch.block[2].constant().value_or(1); depth > kDeepestBlock)
    return BrokenLimit{fmt::format("blockDim.z of {}, and the limit is {}", depth, kDeepestBlock),
                       smaller};
  if (launch.maxThreads && threads > *launch.maxThreads) {
    return BrokenLimit{fmt::format("{} per block, and its `__launch_bounds__` allow {}",
                                   counted(threads, "thread"), grouped(*launch.maxThreads)),
                       "launch smaller blocks, or raise the bound", true};
  }
  return std::nullopt;
}

std::optional<BrokenLimit> checkGridSize(const Launch& launch) {
  for (std::size_t axis = 0; axis < launch.grid.size(); ++axis) {
    const std::int64_t blocks = launch.grid[axis].constant().value_or(1);
    if (blocks <= kLargestGrid[axis]) continue;
    return BrokenLimit{fmt::format("gridDim.{} of {}, and the limit is {}", kAxisNames[axis],
                                   grouped(blocks), grouped(kLargestGrid[axis])),
                       axis == 0 ? "cap the grid, and loop in the kernel"
                                 : "put the long dimension in x, or cap it and loop in the kernel"};
  }
  return std::nullopt;
}

}  // namespace

void checkLaunchLimits(Review& review) {
  for (const Event* event : review.launches()) {
    const Launch& launch = *event->launch;
    auto broken = checkPositive(launch.grid, "gridDim", "blocks");
    if (!broken) broken = checkPositive(launch.block, "blockDim", "threads");
    if (!broken) broken = checkBlockSize(launch);
    if (!broken) broken = checkGridSize(launch);
    if (!broken) continue;
    Report report("launch/invalid-configuration", *event,
                  fmt::format("kernel `{}` is launched with {}", launch.kernel, broken->what));
    report.label(configurationOf(launch) + " fails, so the kernel does not run").help(broken->help);
    if (broken->involvesKernel) report.note("the kernel is defined here", launch.kernelName);
    review.add(report.explains(outcomeOf(*event)));
  }
}

}  // namespace drylaunch::analyze

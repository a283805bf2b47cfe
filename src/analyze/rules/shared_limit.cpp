// More dynamic shared memory than a kernel gets without asking for it.
#include <fmt/core.h>

#include <algorithm>

#include "analyze/rules/catalogue.hpp"
#include "analyze/rules/support/edits.hpp"
#include "findings/source_file.hpp"
#include "findings/wording.hpp"

namespace drylaunch::analyze {
namespace {

bool raisesSharedLimit(const Event& event) {
  constexpr std::int64_t kCarveout = 9;  // cudaFuncAttributePreferredSharedMemoryCarveout
  return (isCallOf(event, "cudaFuncSetAttribute", 3) || isCallOf(event, "cuFuncSetAttribute", 3)) &&
         event.arguments[1].value.constant() != kCarveout;
}

bool namesAnotherKernel(const Review& review, const Event& call, const Launch& launch) {
  const auto names = [&](const Launch& other) {
    return findName(call.arguments[0].bare.text, other.kernel) != std::string::npos;
  };
  return !names(launch) && std::ranges::any_of(review.launches(), [&](const Event* other) {
    return names(*other->launch);
  });
}

// The limit in force; nothing if it may have been raised far enough.
std::optional<std::int64_t> sharedLimitAt(const Review& review, const Event& launch) {
  std::int64_t limit = kDefaultSharedBytes;
  for (const auto& trace : review.file()) {
    for (const Event& event : trace->events) {
      const bool isHere = trace.get() == &review.trace();
      if (isHere && &event == &launch) break;
      if (!raisesSharedLimit(event) || namesAnotherKernel(review, event, *launch.launch)) continue;
      const auto granted = event.arguments[2].value.constant();
      if (!granted || !isHere) return std::nullopt;
      limit = std::max(limit, *granted);
    }
  }
  return limit;
}

}  // namespace

void checkSharedLimit(Review& review) {
  for (const Event* event : review.launches()) {
    const Launch& launch = *event->launch;
    const Argument& size = launch.configuration[2];
    const std::int64_t bytes = size.value.constant().value_or(0);
    if (bytes <= kDefaultSharedBytes) continue;
    const auto limit = bytes > kMostSharedBytes ? kMostSharedBytes : sharedLimitAt(review, *event);
    if (!limit || bytes <= *limit) continue;

    Report report("launch/too-much-shared-memory", *event,
                  fmt::format("kernel `{}` is launched with {} of dynamic shared memory, and its "
                              "limit is {}",
                              launch.kernel, counted(bytes, "byte"), grouped(*limit)));
    if (bytes > kMostSharedBytes) {
      report.help(
          "no GPU has that much; the third launch argument is the size for one block, not "
          "for the grid");
    } else {
      const std::string call = fmt::format(
          "cudaFuncSetAttribute({}, cudaFuncAttributeMaxDynamicSharedMemorySize, {});",
          event->functionName.known() ? event->functionName.text : launch.kernel, size.span.text);
      // Another file may raise the limit before it calls this function.
      report.warningIf(!review.trace().isMain)
          .help(fmt::format("raise the limit first: `{}`", call));
      if (*limit == kDefaultSharedBytes && launch.isNamedInFull && size.span.editable)
        report.fix(insertBefore(event->statement, call));
    }
    review.add(report.explains(outcomeOf(*event)));
  }
}

}  // namespace drylaunch::analyze

// A kernel that uses `extern __shared__` memory, launched without a size for it.
#include <fmt/core.h>

#include "analyze/rules/catalogue.hpp"
#include "analyze/rules/support/phrases.hpp"

namespace drylaunch::analyze {

void checkMissingSharedSize(Review& review) {
  for (const Step& step : review.steps()) {
    const Value* address = step.launch != nullptr ? addressOf(step) : nullptr;
    const Object* array = address != nullptr ? targetOf(*address) : nullptr;
    if (array == nullptr || !isDynamicShared(*array)) continue;
    const Argument& size = step.launch->launch->configuration[2];
    if ((size.span.known() && size.value.constant() != 0) || !isReached(step)) continue;

    Report report("memory/out-of-bounds", step,
                  fmt::format("{} {}, for which the launch reserves no memory", actionOf(step),
                              nameOf(*array)));
    report.label("this `extern __shared__` array has 0 bytes").noteCreation(*array);
    report.help(
        fmt::format("give its size in bytes as the launch's third value: `<<<grid, block, count * "
                    "sizeof({})>>>`",
                    accessedType(step).name));
    review.add(report.explains(outcomeOf(*step.launch)).explains(contentsOf(*array)));
  }
}

}  // namespace drylaunch::analyze

// A kernel that stores a variable which nothing can have set.
#include <fmt/core.h>

#include "analyze/rules/catalogue.hpp"
#include "analyze/rules/support/phrases.hpp"

namespace drylaunch::analyze {

void checkUnsetVariable(Review& review) {
  for (const Step& step : review.steps()) {
    const Event& event = *step.event;
    const Object* target = targetOf(event.address);
    if (!step.onDevice || event.kind != Event::Kind::Write ||
        event.result.kind != Value::Kind::Unset || (target != nullptr && target->inKernel))
      continue;
    const Span& variable = event.result.origin;
    Report report("uninit/local-variable", step,
                  fmt::format("{} {}, which is never set, to {}", actionOf(step), quote(variable),
                              quote(event.base)));
    report.warningIf(true).note("it is declared here, without a value", variable);
    report.help(
        "give it a value first; a function that takes it by value changes only its own copy");
    review.add(report.explains(originOf(event.result)));
  }
}

}  // namespace drylaunch::analyze

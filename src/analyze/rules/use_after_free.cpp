// Memory that is used after it has certainly been freed.
#include <fmt/core.h>

#include <map>

#include "analyze/rules/catalogue.hpp"
#include "analyze/rules/support/phrases.hpp"

namespace drylaunch::analyze {

void checkUseAfterFree(Review& review) {
  std::map<const Object*, const Event*> released;
  const auto check = [&](const Step& step, const Object* object, const std::string& action) {
    const auto release = released.find(object);
    if (release == released.end() || !release->second->scope->encloses(*step.onHost().scope))
      return;
    const bool isHostAccess = !step.onDevice && step.isAccess();
    Report report(isHostAccess ? "memory/host-use-after-free" : "memory/use-after-free", step,
                  fmt::format("{} {} after it is freed", action, nameOf(*object)));
    report.note("it is freed here", release->second->span).noteCreation(*object);
    report.help("free it after its last use");
    review.add(report.explains(lifeOf(*object)).explains(outcomeOf(step.onHost())));
  };

  for (const Step& step : review.steps()) {
    const Event& event = *step.event;
    if (const Value* address = addressOf(step)) {
      if (released.contains(targetOf(*address))) check(step, address->object, actionOf(step));
    } else if (step.onDevice) {
      continue;
    } else if (const auto transfer = transferOf(event)) {
      for (const Operand& operand : transfer->operands)
        check(step, operand.object(), fmt::format("`{}` uses", event.function));
    } else if (isRelease(event) && event.function != "cudaFreeAsync") {
      if (const Object* object = targetOf(event.arguments[0].value)) released[object] = &event;
    }
  }
}

}  // namespace drylaunch::analyze

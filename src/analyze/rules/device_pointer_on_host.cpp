// Host code that reads or writes memory from cudaMalloc.
#include <fmt/core.h>

#include "analyze/rules/catalogue.hpp"
#include "analyze/rules/support/phrases.hpp"

namespace drylaunch::analyze {

void checkDevicePointerOnHost(Review& review) {
  const auto check = [&](const Event& event, const Object* object, const std::string& action) {
    if (object == nullptr || object->kind != Object::Kind::Device) return;
    Report report("memory/device-pointer-on-host", event,
                  fmt::format("{} {}, which is in device memory", action, nameOf(*object)));
    report.noteCreation(*object);
    report.help(
        "work on a host array and move it with `cudaMemcpy`, or allocate this one with "
        "`cudaMallocManaged`");
    review.add(report.explains(contentsOf(*object)).explains(outcomeOf(event)));
  };
  for (const Step& step : review.steps()) {
    if (step.onDevice) continue;
    const Event& event = *step.event;
    if (step.isAccess()) {
      check(event, targetOf(event.address), actionOf(step));
    } else if (const auto transfer = transferOf(event); transfer && !transfer->isCuda) {
      for (const Operand& operand : transfer->operands)
        check(event, operand.object(), fmt::format("`{}` uses", event.function));
    } else if (isCallOf(event, "fread", 1) || isCallOf(event, "fwrite", 1)) {
      check(event, targetOf(event.arguments[0].value), fmt::format("`{}` uses", event.function));
    }
  }
}

}  // namespace drylaunch::analyze

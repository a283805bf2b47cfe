// An allocation into a by-value parameter, whose caller goes on with the old value.
#include <fmt/core.h>

#include "analyze/rules/catalogue.hpp"
#include "analyze/rules/support/edits.hpp"
#include "analyze/rules/support/phrases.hpp"

namespace drylaunch::analyze {
namespace {

bool isSameNothing(const Value& left, const Value& right) {
  return left.kind == right.kind && left.origin.location == right.origin.location;
}

const Event* laterUseOf(const Review& review, const Event& allocation, const Value& old) {
  for (const Step& step : review.steps()) {
    if (&step.onHost() <= &allocation) continue;
    if (const Value* address = addressOf(step); address != nullptr && isSameNothing(*address, old))
      return &step.onHost();
    // A second allocation into a copy of the same pointer is no use of it.
    if (step.event->kind != Event::Kind::Launch && !transferOf(*step.event)) continue;
    for (const Argument& argument : step.event->arguments)
      if (isSameNothing(argument.value, old)) return step.event;
  }
  return nullptr;
}

}  // namespace

void checkLostAllocation(Review& review) {
  for (const Object& object : review.trace().objects) {
    if (!object.creation || !object.allocator.starts_with("cuda")) continue;
    const Event& event = review.trace().events[*object.creation];
    const Argument& place = event.arguments.front();
    const Object* parameter = targetOf(place.value);
    if (parameter == nullptr || !parameter->isParameter ||
        parameter->type.kind != Type::Kind::Pointer || place.pointees.empty() ||
        !pointsNowhere(place.pointees.front()))
      continue;
    const Value& old = place.pointees.front();
    const Event* use = laterUseOf(review, event, old);
    if (use == nullptr) continue;

    Report report("memory/lost-allocation", event,
                  fmt::format("`{}` stores its pointer in the parameter {}, so the caller never "
                              "gets it",
                              event.function, nameOf(*parameter)));
    report.label(nameOf(*parameter) + " is only a copy of the caller's pointer");
    report.note("the caller's pointer is used here, and still points nowhere", use->span);
    report.help(fmt::format("take the pointer by reference (`{}*& {}`), or return it",
                            parameter->type.element->name, parameter->name));
    for (const Span& name : parameter->parameterNames)
      report.fix(replaceSpan(name, '&' + name.text));
    review.add(report.explains(originOf(old)));
  }
}

}  // namespace drylaunch::analyze

// Device or shared memory that is used although nothing can have written any of it.
#include <fmt/core.h>

#include <algorithm>

#include "analyze/rules/catalogue.hpp"
#include "analyze/rules/support/phrases.hpp"

namespace drylaunch::analyze {
namespace {

bool mayFill(const Review& review, const Step& step, const Object& object) {
  const Event& event = *step.event;
  if (event.kind == Event::Kind::Write || event.kind == Event::Kind::Escape)
    return event.address.object == &object;
  // What a copy that is already reported was meant to do is not known.
  if (const auto copy = transferOf(event); copy && !review.isExplained(outcomeOf(event)))
    return copy->operands[0].object() == &object;
  if (event.launch && event.launch->followed && !review.isExplained(outcomeOf(event))) return false;
  const auto passes = [&](const Argument& argument) {
    return argument.value.object == &object ||
           (event.span.location != object.created.location &&
            std::ranges::any_of(argument.pointees,
                                [&](const Value& each) { return each.object == &object; }));
  };
  return !isRelease(event) && std::ranges::any_of(event.arguments, passes);
}

bool isFresh(const Object& object) {
  return object.kind == Object::Kind::Shared ||
         (object.kind == Object::Kind::Device && object.creation);
}

// An atomic, or the read of a `+=` or the like.
bool isUpdate(const Event* use, std::span<const Event> kernel) {
  return isAtomicUpdate(*use) ||
         (use != &kernel.back() && use->kind == Event::Kind::Read &&
          use[1].kind == Event::Kind::Write && use[1].span.location == use->span.location);
}

// Threads in another branch may write first. So may any through another `extern __shared__` name.
bool othersMayWriteFirst(const Review& review, const Event& read, const Object& object,
                         std::span<const Event> kernel) {
  return std::ranges::any_of(kernel, [&](const Event& other) {
    const Object* target = other.address.object;
    if (isDynamicShared(object) && target != nullptr && target != &object &&
        isDynamicShared(*target))
      return true;
    return !read.scope->encloses(*other.scope) && !other.scope->encloses(*read.scope) &&
           !isAtomicUpdate(other) && mayFill(review, Step{&other}, object) &&
           (&other == kernel.data() || !isUpdate(&other - 1, kernel));
  });
}

void checkKernelUse(Review& review, const Step& step, const Value& address) {
  const Object& object = *address.object;
  const auto& kernel = step.launch != nullptr ? step.launch->launch->events : review.trace().events;
  if (!isReached(step) || othersMayWriteFirst(review, *step.event, object, kernel)) return;
  const bool isShared = object.kind == Object::Kind::Shared;
  Report report(isShared ? "uninit/shared-memory" : "uninit/device-memory", step,
                fmt::format("{} {}, which nothing has written", actionOf(step), nameOf(object)));
  report.warningIf(!isUpdate(step.event, kernel)).noteCreation(object).explains(contentsOf(object));
  if (step.launch != nullptr) report.explains(outcomeOf(*step.launch));
  report.help(isShared
                  ? "shared memory starts with leftovers: set it first, and then wait at a barrier"
                  : fmt::format("`{}` does not clear memory: set it with `cudaMemset`, or copy "
                                "its data in, before the launch",
                                object.allocator));
  review.add(report);
}

void checkCopyBack(Review& review, const Transfer& copy) {
  const Object* result = copy.operands[0].object();
  const Object& object = *copy.operands[1].object();
  if (result == nullptr) return;
  for (const Step& step : review.steps()) {
    if (step.onDevice || step.event <= copy.event) continue;
    if (mayFill(review, step, *result)) return;
    if (step.event->kind != Event::Kind::Read || step.event->address.object != result) continue;
    Report report("uninit/device-memory", *copy.event,
                  fmt::format("`{}` fetches {}, which nothing has written", copy.event->function,
                              nameOf(object)));
    report.warningIf(true)
        .note("the host uses the result here", step.event->span)
        .noteCreation(object);
    report.help("check that a kernel is launched before this copy, and writes to this very buffer");
    review.add(report.explains(contentsOf(object)));
    return;
  }
}

bool isInLoop(const Event& event) {
  for (const Scope* scope = event.scope; scope != nullptr; scope = scope->parent)
    if (scope->isLoop) return true;
  return false;
}

}  // namespace

void checkUnwrittenMemory(Review& review) {
  for (const Object& object : review.trace().objects) {
    // A device function on its own does not show what its callers have written.
    if (!isFresh(object) || (review.trace().onDevice && !review.trace().isKernel)) continue;
    for (const Step& step : review.steps()) {
      const Value* address = addressOf(step);
      const bool isUse = address != nullptr && address->object == &object && step.onDevice &&
                         step.event->kind != Event::Kind::Write && !step.event->isOnlyCopied &&
                         accessedType(step).kind != Type::Kind::Record;
      if (isUse) checkKernelUse(review, step, *address);
      if (mayFill(review, step, object)) break;
      const auto copy = step.onDevice ? std::nullopt : transferOf(*step.event);
      if (copy && copy->operands.back().object() == &object && !isInLoop(*step.event))
        checkCopyBack(review, *copy);
    }
  }
}

}  // namespace drylaunch::analyze

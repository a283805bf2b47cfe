// Memory that is freed twice, by the wrong function, or that was never allocated.
#include <fmt/core.h>

#include <map>

#include "analyze/rules/catalogue.hpp"
#include "analyze/rules/support/edits.hpp"
#include "analyze/rules/support/phrases.hpp"

namespace drylaunch::analyze {
namespace {

// Empty for what is never freed.
std::string releaserOf(const Object& object) {
  if (object.allocator.empty()) return {};
  switch (object.kind) {
    case Object::Kind::Device:
    case Object::Kind::Managed: return "cudaFree";
    case Object::Kind::Pinned: return "cudaFreeHost";
    case Object::Kind::Heap:
      return object.allocator == "new"     ? "delete"
             : object.allocator == "new[]" ? "delete[]"
                                           : "free";
    default: return {};
  }
}

bool isCudaCall(const Event& event) { return event.function.starts_with("cuda"); }

void reportInvalidFree(Review& review, const Event& event, const std::string& why,
                       Subject subject) {
  const Argument& pointer = event.arguments[0];
  Report report(
      isCudaCall(event) ? "memory/invalid-free" : "memory/host-bad-free", event,
      fmt::format("`{}` is given {}, which {}", event.function, quote(pointer.bare), why));
  if (const Object* object = targetOf(pointer.value)) report.noteCreation(*object);
  if (pointer.type.element && pointer.type.element->kind == Type::Kind::Pointer &&
      pointer.bare.text.starts_with('&')) {
    report.help("pass the pointer itself, without `&`");
    report.fix(replaceSpan(pointer.bare, pointer.bare.text.substr(1)));
  } else {
    report.help("free only the very pointer that an allocation returned");
  }
  review.add(report.explains(std::move(subject)));
}

void reportMismatch(Review& review, const Event& event, const Object& object, bool isOnlyRelease) {
  const std::string right = releaserOf(object);
  const bool involvesCuda = isCudaCall(event) || object.kind != Object::Kind::Heap;
  Report report(involvesCuda ? "memory/mismatched-free" : "memory/host-bad-free", event,
                fmt::format("{} comes from `{}`, but is given to `{}`", nameOf(object),
                            object.allocator, event.function));
  report.noteCreation(object).explains(lifeOf(object));
  if (!isOnlyRelease) {
    review.add(report.help("it is also freed elsewhere: was another pointer meant here?"));
    return;
  }
  report.help(fmt::format("free it with `{}`", right));
  if (!event.resultUsed && review.isOnlyUse(event)) {
    const Span& pointer = event.arguments[0].bare;
    report.fix(replaceSpan(event.span, right.starts_with("delete")
                                           ? fmt::format("{} {}", right, asOperand(pointer))
                                           : fmt::format("{}({})", right, pointer.text)));
  }
  review.add(report);
}

void checkReleases(Review& review, const Object& object,
                   const std::vector<const Event*>& releases) {
  const std::string right = releaserOf(object);
  for (const Event* event : releases) {
    const auto offset = event->arguments[0].value.number.constant();
    if (right.empty()) {
      reportInvalidFree(review, *event, "no allocation returned", lifeOf(object));
    } else if (event->function != right &&
               !(event->function == "cudaFreeAsync" && right == "cudaFree")) {
      reportMismatch(review, *event, object, releases.size() == 1);
    } else if (offset && *offset != 0) {
      reportInvalidFree(review, *event, "is not the start of " + nameOf(object), lifeOf(object));
    }
  }
  for (auto second = releases.begin(); second != releases.end(); ++second) {
    const auto first = std::find_if(releases.begin(), second, [&](const Event* earlier) {
      return earlier->scope->encloses(*(*second)->scope);
    });
    if (first == second) continue;
    Report report(object.kind == Object::Kind::Heap ? "memory/host-bad-free" : "memory/double-free",
                  **second, nameOf(object) + " is freed twice");
    report.note("it is first freed here", (*first)->span).noteCreation(object);
    report.help("remove one of the two, or check whether another pointer was meant");
    review.add(report.explains(lifeOf(object)));
  }
}

}  // namespace

void checkBadFree(Review& review) {
  if (review.trace().onDevice) return;
  std::map<const Object*, std::vector<const Event*>> releases;
  for (const Event& event : review.trace().events) {
    if (!isRelease(event)) continue;
    const Value& pointer = event.arguments[0].value;
    if (pointer.kind == Value::Kind::Unset)
      reportInvalidFree(review, event, "was never set", originOf(pointer));
    if (const Object* object = targetOf(pointer)) releases[object].push_back(&event);
  }
  for (const Object& object : review.trace().objects) {
    const auto found = releases.find(&object);
    if (found != releases.end() && object.kind != Object::Kind::Handle)
      checkReleases(review, object, found->second);
  }
}

}  // namespace drylaunch::analyze

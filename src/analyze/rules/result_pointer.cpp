// A CUDA call that is given no proper place for its result.
#include <fmt/core.h>

#include "analyze/rules/catalogue.hpp"
#include "analyze/rules/support/edits.hpp"
#include "analyze/rules/support/phrases.hpp"

namespace drylaunch::analyze {
namespace {

bool allocatesThroughPointer(const Event& event) {
  return event.kind == Event::Kind::Call && event.isLibraryFunction && !event.arguments.empty() &&
         (event.function.starts_with("cudaMalloc") || event.function == "cudaHostAlloc");
}

void checkMissingAmpersand(Review& review, const Event& event) {
  const Argument& place = event.arguments[0];
  if (!pointsNowhere(place.value) || !isReached(Step{&event})) return;
  Report report(
      "api/bad-result-pointer", event,
      fmt::format("`{}` has nowhere to store its result: {} is {}", event.function,
                  quote(place.bare), place.value.kind == Value::Kind::Null ? "null" : "not set"));
  report.note("it gets that value here", place.value.origin);
  if (place.type.element && place.type.element->kind != Type::Kind::Pointer) {
    report.help(fmt::format("pass the pointer's address: `&{}`", asOperand(place.bare)));
    // Without a cast the call would not compile, so this is the pointer that was meant.
    if (event.callChain.empty()) report.fix(replaceSpan(place.bare, '&' + asOperand(place.bare)));
  } else {
    report.help("declare a plain pointer, and pass its address with `&`");
  }
  review.add(report.explains(originOf(place.value)));
}

void checkSizeVariable(Review& review, const Event& event, const Argument& place) {
  const Type* type = elementOf(place.type);
  if (type == nullptr || type->kind != Type::Kind::Integer || type->size >= sizeof(std::size_t))
    return;
  const Object* variable = targetOf(place.value);
  const bool isPlain = variable != nullptr && variable->type.kind == Type::Kind::Integer;
  const std::string name = isPlain ? nameOf(*variable) : "what " + quote(place.bare) + " points at";
  Report report("api/bad-result-pointer", event,
                fmt::format("`{}` stores 8 bytes in {}, which has room for {}", event.function,
                            name, type->size));
  report.label(fmt::format("{} points at a smaller type, `{}`", quote(place.bare), type->name));
  report.help(fmt::format(
      "declare {} as `size_t`, and drop the cast; a cast does not make it any larger", name));
  if (isPlain) {
    report.noteCreation(*variable).explains(sizeOf(*variable));
    if (!variable->isParameter && place.bare.text == '&' + variable->name)
      report.fix(replaceSpan(variable->declaredType, "size_t"))
          .fix(replaceSpan(place.span, place.bare.text));
  }
  review.add(report);
}

}  // namespace

void checkResultPointer(Review& review) {
  for (const Event& event : review.trace().events) {
    if (allocatesThroughPointer(event)) checkMissingAmpersand(review, event);
    if (isCallOf(event, "cudaMallocPitch", 2)) checkSizeVariable(review, event, event.arguments[1]);
    if (isCallOf(event, "cudaGetSymbolSize", 1))
      checkSizeVariable(review, event, event.arguments[0]);
    if (isCallOf(event, "cudaMemGetInfo", 2))
      for (const Argument& place : event.arguments) checkSizeVariable(review, event, place);
  }
}

}  // namespace drylaunch::analyze

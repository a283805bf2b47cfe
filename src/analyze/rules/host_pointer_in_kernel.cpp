// A kernel that dereferences a pointer to ordinary host memory.
#include <fmt/core.h>

#include <algorithm>

#include "analyze/rules/catalogue.hpp"
#include "analyze/rules/support/phrases.hpp"

namespace drylaunch::analyze {

void checkHostPointerInKernel(Review& review) {
  for (const Step& step : review.steps()) {
    const Value* address = step.launch != nullptr ? addressOf(step) : nullptr;
    const Object* object = address != nullptr ? targetOf(*address) : nullptr;
    // The compiler has its say on host variables that device code names, and on literals.
    if (object == nullptr || !object->onHost() || object->inKernel ||
        review.mayBeRegistered(*object))
      continue;
    const auto& arguments = step.launch->arguments;
    const auto passed = std::ranges::find(
        arguments, object, [](const Argument& argument) { return targetOf(argument.value); });
    const bool isNamed =
        object->kind == Object::Kind::Global || object->kind == Object::Kind::Literal;
    if (passed == arguments.end() && isNamed) continue;

    Report report("memory/host-pointer-in-kernel", step,
                  fmt::format("{} {}, which is in host memory", actionOf(step), nameOf(*object)));
    if (passed != arguments.end()) report.label("the launch passes " + quote(passed->bare));
    report.noteCreation(*object);
    report.help(
        "pass a copy that is made with `cudaMalloc` and `cudaMemcpy`, or allocate it with "
        "`cudaMallocManaged`");
    review.add(report.explains(outcomeOf(*step.launch)).explains(contentsOf(*object)));
  }
}

}  // namespace drylaunch::analyze

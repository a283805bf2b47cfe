// An index outside one dimension of a declared array, even if it stays inside the whole.
#include <fmt/core.h>

#include "analyze/rules/catalogue.hpp"
#include "analyze/rules/support/numbers.hpp"
#include "analyze/rules/support/phrases.hpp"
#include "findings/wording.hpp"

namespace drylaunch::analyze {

void checkArrayIndex(Review& review) {
  for (const Step& step : review.steps()) {
    const Event& event = *step.event;
    // A last member of one element is the old way to write a flexible array.
    if (event.kind != Event::Kind::Subscript || event.type.extent <= 1) continue;
    // Walking a whole table through its first row is an idiom.
    if (!event.index.constant() && event.base.text.ends_with("[0]")) continue;
    const auto extent = static_cast<std::int64_t>(event.type.extent);
    const auto reach =
        findOverrun(step, event.index, Number(1), Number(extent + (event.addressOnly ? 1 : 0)));
    // An address may be formed for threads that never use it.
    if (!reach || (event.addressOnly && !event.index.constant())) continue;

    const bool isBefore = reach->begin < 0;
    Report report(step.onDevice ? "memory/out-of-bounds" : "memory/host-out-of-bounds", step,
                  fmt::format("{} {} of {}", actionOf(step),
                              isBefore ? "before the start" : "past the end", quote(event.base)));
    report.label(fmt::format("the index {} {}, and there are {}",
                             event.index.constant() ? "is" : "reaches",
                             isBefore ? reach->begin : reach->end - 1, counted(extent, "element")));
    report.help(fmt::format("the indices of this dimension run from 0 to {}", extent - 1));
    if (const Object* object = targetOf(event.address))
      report.noteCreation(*object).explains(sizeOf(*object));
    if (const Atom* counter =
            findAtom(event.index, [](const Atom& atom) { return atom.isCounter(); }))
      report.explains(rangeOf(*counter));
    if (step.launch != nullptr) report.explains(outcomeOf(*step.launch));
    review.add(report);
  }
}

}  // namespace drylaunch::analyze

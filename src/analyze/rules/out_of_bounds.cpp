// Any other access, copy or fill that leaves its object.
#include <fmt/core.h>

#include <algorithm>

#include "analyze/rules/catalogue.hpp"
#include "analyze/rules/support/edits.hpp"
#include "analyze/rules/support/numbers.hpp"
#include "analyze/rules/support/phrases.hpp"

namespace drylaunch::analyze {
namespace {

void adviseOnTransfer(const Review& review, const Overrun& overrun, Report& report) {
  const Transfer& transfer = *overrun.transfer;
  const Number& size = transfer.size->value.number;
  const Atom* unit = unitOf(size);
  const Type* element = overrun.element;
  if (unit != nullptr && element != nullptr && transfer.height == nullptr &&
      *unit->value != static_cast<std::int64_t>(element->size) &&
      size.with(*unit, sizeOfType(*element)).equals(overrun.capacity)) {
    report.help(fmt::format("its elements are `{0}`: use `sizeof({0})`, not {1}", element->name,
                            quote(unit->span)));
    const Operand* other = transfer.opposite(*overrun.operand);
    const bool agree =
        other == nullptr || other->element() == nullptr || other->element()->size == element->size;
    if (agree && review.isOnlyUse(*transfer.event))
      report.fix(replaceSpan(unit->span, fmt::format("sizeof({})", element->name)));
  } else if (element != nullptr && element->size > 1 &&
             size.equals(overrun.capacity * sizeOfType(*element))) {
    report.help(fmt::format("{} multiplies by the size of an element once too often",
                            quote(transfer.size->span)));
  } else {
    report.help("pass a size that both sides can hold, or allocate more");
  }
}

const char* adviceOnAccess(const Overrun& overrun) {
  if (overrun.reach.begin < 0) return "treat the first element separately: it has none before it";
  if (findAtom(overrun.start, Atom::Kind::Pitch))
    return "a pitch counts bytes: add `row * pitch` to a `char*`, and then cast to the element "
           "type";
  if (overrun.step.launch == nullptr)
    return "keep the index below the number of elements, or allocate more";
  if (overrun.object->kind == Object::Kind::Shared)
    return "size the array for the block, or launch a block that fits it";
  const auto limitsThreads = [](const Guard& guard) { return hasCounter(guard.left); };
  if (std::ranges::any_of(overrun.step.event->scope->allGuards(), limitsThreads))
    return "check the index and its bound against the size of the allocation";
  return "stop the threads beyond the last element with a test such as `if (index < count)`, or "
         "allocate an element for each";
}

}  // namespace

void checkOutOfBounds(Review& review, std::span<const Overrun> overruns) {
  for (const Overrun& overrun : overruns) {
    if (overrun.transfer == nullptr) {
      review.add(overrun.report().help(adviceOnAccess(overrun)));
      continue;
    }
    Report report = overrun.report();
    adviseOnTransfer(review, overrun, report);
    review.add(report);
  }
}

}  // namespace drylaunch::analyze

// A loop or a kernel that is given a size in bytes as its number of elements.
#include <fmt/core.h>

#include <algorithm>

#include "analyze/rules/catalogue.hpp"
#include "analyze/rules/support/edits.hpp"
#include "analyze/rules/support/numbers.hpp"
#include "analyze/rules/support/phrases.hpp"
#include "findings/source_file.hpp"

namespace drylaunch::analyze {
namespace {

// "count" for `count * sizeof(T)`, and otherwise a division.
std::string elementCountFrom(const Span& bytes, const Number& value, const Type& element) {
  if (const Atom* unit = unitOf(value); unit != nullptr && unit->span.editable) {
    const std::string_view text = bytes.text;
    const std::string& size = unit->span.text;
    if (text.ends_with(size)) {
      const std::string_view rest = trimmed(text.substr(0, text.size() - size.size()));
      if (rest.ends_with('*')) return std::string(trimmed(rest.substr(0, rest.size() - 1)));
    }
  }
  return fmt::format("{} / sizeof({})", asOperand(bytes), element.name);
}

// Where the number of bytes stands in for the number of elements; null if nowhere.
const Span* byteBoundOf(const Overrun& overrun) {
  if (overrun.step.launch != nullptr) {
    const auto limitsIndex = [&](const Guard& guard) {
      return guard.kind == Guard::Kind::Less && guard.right.equals(overrun.capacity);
    };
    const Argument* found = nullptr;
    for (const Argument& argument : overrun.step.launch->arguments) {
      if (numberOf(&argument) != nullptr && argument.value.number.equals(overrun.capacity))
        found = &argument;
    }
    if (found != nullptr &&
        std::ranges::any_of(overrun.step.event->scope->allGuards(), limitsIndex))
      return &found->span;
  }
  const Atom* counter = findAtom(overrun.start, [&](const Atom& atom) {
    return atom.kind == Atom::Kind::LoopCounter && atom.right.equals(overrun.capacity);
  });
  return counter != nullptr ? &counter->span : nullptr;
}

}  // namespace

void checkBoundInBytes(Review& review, std::span<const Overrun> overruns) {
  for (const Overrun& overrun : overruns) {
    if (overrun.transfer != nullptr || overrun.element->size == 1 ||
        review.isExplained(sizeOf(*overrun.object)))
      continue;
    const Span* bound = byteBoundOf(overrun);
    if (bound == nullptr || !bound->known()) continue;
    const std::string count = elementCountFrom(*bound, overrun.capacity, *overrun.element);
    // Each loop needs its own mend, so this does not speak for the other uses of the object.
    Report report = overrun.report(Overrun::Blame::Use);
    report.note(quote(*bound) + " is a number of bytes", *bound);
    report.help(fmt::format("count elements, not bytes: `{}`", count));
    if (review.isOnlyUse(overrun.step.onHost())) report.fix(replaceSpan(*bound, count));
    review.add(report);
  }
}

}  // namespace drylaunch::analyze

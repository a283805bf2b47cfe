// A bound that lets the index reach the number of elements: `<=` where `<` is meant.
#include <fmt/core.h>

#include <algorithm>

#include "analyze/rules/catalogue.hpp"
#include "analyze/rules/support/edits.hpp"
#include "analyze/rules/support/numbers.hpp"
#include "analyze/rules/support/phrases.hpp"

namespace drylaunch::analyze {
namespace {

struct Comparison {
  const Span* span = nullptr;
  std::string strict;
};

// `i <= n` as the condition to go on, or `i > n` as the condition to leave.
std::optional<Comparison> inclusiveComparison(const Overrun& overrun) {
  const Number size = sizeOfType(*overrun.element);
  for (const Guard* guard : overrun.reach.limits) {
    if (!((guard->right - Number(1)) * size).equals(overrun.capacity)) continue;
    const Atom* counter = soleAtom(guard->left, Atom::Kind::LoopCounter);
    // A loop that counts down goes wrong at its start, which its condition does not show.
    if (counter != nullptr && counter->step.constant() == -1) continue;
    std::string text = guard->span.text;
    std::size_t at = text.find_first_of("<>");
    while (at != std::string::npos && at > 0 && text[at - 1] == '-')
      at = text.find_first_of("<>", at + 1);
    if (at == std::string::npos || text.find_first_of("<>", at + 1) != std::string::npos) continue;
    if (text[at + 1] == '=' && !guard->isNegated)
      return Comparison{&guard->span, text.erase(at + 1, 1)};
    if (text[at + 1] != '=' && guard->isNegated)
      return Comparison{&guard->span, text.insert(at + 1, "=")};
  }
  return std::nullopt;
}

// If the extra element is wanted elsewhere too, it is the allocation that is wrong.
bool isExtraElementWanted(const Overrun& overrun, std::span<const Overrun> overruns) {
  return std::ranges::any_of(overruns, [&](const Overrun& other) {
    return other.object == overrun.object &&
           (other.transfer != nullptr || !inclusiveComparison(other));
  });
}

}  // namespace

void checkInclusiveBound(Review& review, std::span<const Overrun> overruns) {
  for (const Overrun& overrun : overruns) {
    if (overrun.transfer != nullptr || overrun.reach.begin < 0 ||
        review.isExplained(sizeOf(*overrun.object)))
      continue;
    const auto comparison = inclusiveComparison(overrun);
    if (!comparison || isExtraElementWanted(overrun, overruns)) continue;
    Report report = overrun.report(Overrun::Blame::Use);
    report.note(quote(*comparison->span) + " lets the index reach the number of elements",
                *comparison->span);
    if (overrun.reach.begin < static_cast<std::int64_t>(overrun.element->size)) {
      report.help(
          fmt::format("the last element is one before that: write `{}`", comparison->strict));
      if (review.isOnlyUse(*overrun.step.event))
        report.fix(replaceSpan(*comparison->span, comparison->strict));
    } else {
      report.help("elements count from 0, so the last is one before their number");
    }
    review.add(report);
  }
}

}  // namespace drylaunch::analyze

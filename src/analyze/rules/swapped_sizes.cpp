// A launch that has the threads per block first and the number of blocks second.
#include <fmt/core.h>

#include "analyze/rules/catalogue.hpp"
#include "analyze/rules/support/edits.hpp"
#include "analyze/rules/support/phrases.hpp"
#include "findings/wording.hpp"

namespace drylaunch::analyze {
namespace {

// The block is a count of blocks: something divided by the grid's size.
const Atom* blockCountIn(const Launch& launch, std::size_t axis) {
  for (const auto& atom : launch.block[axis].atoms()) {
    const auto rest = (launch.block[axis] - Number(atom)).constant();
    if (atom->kind == Atom::Kind::Quotient && atom->right.equals(launch.grid[axis]) && rest &&
        (*rest == 0 || *rest == 1))
      return atom.get();
  }
  return nullptr;
}

}  // namespace

void checkSwappedSizes(Review& review) {
  for (const Event* event : review.launches()) {
    const Launch& launch = *event->launch;
    const Atom* division = blockCountIn(launch, 0);
    const auto blocks = (launch.grid[0] * launch.grid[1] * launch.grid[2]).constant();
    const auto threads = (launch.block[0] * launch.block[1] * launch.block[2]).constant();
    // A known size within the limit works either way round.
    if (division == nullptr || !blocks || *blocks % kWarpThreads != 0 ||
        *blocks > kMostBlockThreads || (threads && *threads <= kMostBlockThreads))
      continue;

    Report report(
        "launch/invalid-configuration", *event,
        fmt::format("kernel `{}` is launched with its grid and its block swapped", launch.kernel));
    report.label(threads ? fmt::format("asks for {} per block, and the limit is {}",
                                       counted(*threads, "thread"), grouped(kMostBlockThreads))
                         : fmt::format("fails once {} exceeds {}, the most threads in a block",
                                       quote(launch.configuration[1].span),
                                       grouped(kMostBlockThreads)));
    report.warningIf(!threads).note("this computes a number of blocks", division->span);
    const Span& grid = launch.configuration[0].span;
    const Span& block = launch.configuration[1].span;
    report.help(
        fmt::format("the number of blocks comes first: `<<<{}, {}>>>`", block.text, grid.text));
    report.fix(replaceSpan(grid, block.text)).fix(replaceSpan(block, grid.text));
    review.add(report.explains(outcomeOf(*event)));
  }
}

}  // namespace drylaunch::analyze

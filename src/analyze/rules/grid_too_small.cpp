// A grid that leaves the last elements without a thread, most often because it is rounded down.
#include <fmt/core.h>

#include <algorithm>

#include "analyze/rules/catalogue.hpp"
#include "analyze/rules/support/edits.hpp"
#include "analyze/rules/support/numbers.hpp"
#include "analyze/rules/support/phrases.hpp"
#include "findings/wording.hpp"

namespace drylaunch::analyze {
namespace {

bool isBlockIndex(const Atom& atom, unsigned axis) {
  return atom.kind == Atom::Kind::BlockIndex && atom.axis == axis;
}

// Whether the number is `blockIdx * blockDim + threadIdx` along the axis.
bool isGlobalIndex(const Number& number, const Launch& launch, unsigned axis) {
  Number rest = number;
  bool hasThread = false;
  for (const auto& atom : number.atoms()) {
    if (isBlockIndex(*atom, axis)) rest = rest - Number(atom) * launch.block[axis];
    if (atom->kind == Atom::Kind::ThreadIndex && atom->axis == axis) {
      rest = rest - Number(atom);
      hasThread = true;
    }
  }
  return hasThread && rest.constant() == 0;
}

// The kernel's own statement of how many threads it wants: `if (index < count)`.
const Guard* boundOf(const Event& access, const Launch& launch, unsigned axis) {
  for (const Scope* scope = access.scope; scope != nullptr; scope = scope->parent) {
    for (const Guard& guard : scope->guards) {
      if (guard.kind == Guard::Kind::Less && !scope->isLoop && !hasCounter(guard.right) &&
          isGlobalIndex(guard.left, launch, axis))
        return &guard;
    }
  }
  return nullptr;
}

struct Coverage {
  const Guard* bound = nullptr;
  const Event* access = nullptr;  // one whose object has an element for each wanted thread
  bool allGuarded = true;
};

Coverage coverageOf(const Launch& launch, unsigned axis, const Atom* division) {
  Coverage coverage;
  for (const Event& event : launch.events) {
    const Step step{&event, nullptr, true};
    const Value* address = addressOf(step);
    if (address == nullptr) continue;
    const Guard* bound = boundOf(event, launch, axis);
    if (bound != nullptr && coverage.bound == nullptr) coverage.bound = bound;
    const auto usesAxis = [&](const Atom& atom) { return isBlockIndex(atom, axis); };
    if (bound == nullptr && findAtom(address->number, usesAxis)) coverage.allGuarded = false;

    const Object* object = targetOf(*address);
    const Number size = sizeOfType(accessedType(step));
    const auto index = address->number.dividedBy(size);
    const Number* wanted = bound != nullptr      ? &bound->right
                           : division != nullptr ? &division->left
                                                 : nullptr;
    if (object != nullptr && object->bytes && wanted != nullptr && index &&
        isGlobalIndex(*index, launch, axis) && object->bytes->equals(*wanted * size))
      coverage.access = &event;
  }
  return coverage;
}

// `blocks * threads` shows that the author has thought of the rest, as `count % threads` does.
bool computesRest(const Number& number, const Atom& division) {
  const auto isRest = [&](const Atom& atom) {
    return atom.kind == Atom::Kind::LoopCounter && computesRest(atom.left, division);
  };
  const Number factor = number.with(division, Number(1)) - number.with(division, Number(0));
  return findAtom(number, isRest) != nullptr ||
         (factor.constant() != 0 && factor.dividedBy(division.right));
}

bool handlesRest(const Review& review, const Atom& division) {
  for (const Atom& remainder : review.trace().remainders)
    if (remainder.left.equals(division.left) &&
        (!division.value || remainder.right.equals(division.right)))
      return true;
  return std::ranges::any_of(review.trace().events, [&](const Event& event) {
    const auto inArgument = [&](const Argument& each) {
      return computesRest(each.value.number, division);
    };
    if (transferOf(event)) return false;
    return std::ranges::any_of(event.arguments, inArgument) ||
           (event.launch && std::ranges::any_of(event.launch->configuration, inArgument)) ||
           computesRest(event.address.number, division);
  });
}

// The program calls this function in a way that is not followed, and may pass only round sizes.
bool hasHiddenCallers(const Review& review) {
  return !review.trace().isMain && std::ranges::any_of(review.file(), &Trace::isMain);
}

// A stencil stops a little short of the count, and may still want more than it gets.
bool asksForMore(const Number& bound, const Number& count, const Number& covered) {
  return bound.equals(count) ||
         ((count - bound).constant() > 0 && (bound - covered).constant() > 0);
}

// At the division if that can be edited, and else in the launch, in the launch's own words.
std::optional<Edit> roundingUp(const Event& event, const Atom& division) {
  const auto rewrite = [](const Span& place, const Span& count, const Span& threads) {
    return replaceSpan(place,
                       fmt::format("({0} + {1} - 1) / {1}", asOperand(count), asOperand(threads)));
  };
  const std::string& text = division.span.text;
  if (division.span.editable && division.leftSpan.editable && division.rightSpan.editable &&
      text.find('/') != std::string::npos && text.find("/=") == std::string::npos &&
      division.leftSpan.offset != division.rightSpan.offset)
    return rewrite(division.span, division.leftSpan, division.rightSpan);
  const Argument& grid = event.launch->configuration[0];
  const Argument& block = event.launch->configuration[1];
  for (const Argument& count : event.arguments) {
    if (numberOf(&count) != nullptr && count.value.number.equals(division.left) &&
        count.span.editable && block.span.editable && grid.type.kind == Type::Kind::Integer &&
        block.type.kind == Type::Kind::Integer)
      return rewrite(grid.span, count.span, block.span);
  }
  return std::nullopt;
}

struct Truncation {
  unsigned axis = 0;
  const Atom* division = nullptr;
  Coverage coverage;
};

std::optional<Truncation> truncationOf(const Review& review, const Launch& launch, unsigned axis) {
  const Atom* division = soleAtom(launch.grid[axis], Atom::Kind::Quotient);
  if (division == nullptr || !division->right.equals(launch.block[axis])) return std::nullopt;
  const Number& count = division->left;
  const Number covered = launch.grid[axis] * launch.block[axis];
  if (count.dividedBy(division->right)) return std::nullopt;
  const Coverage coverage = coverageOf(launch, axis, division);
  // Without a bound in the kernel, an unknown count is taken to divide evenly.
  const bool wantsAll = coverage.bound != nullptr
                            ? asksForMore(coverage.bound->right, count, covered)
                            : coverage.access != nullptr && count.constant();
  if (!wantsAll || (!count.constant() && hasHiddenCallers(review)) ||
      handlesRest(review, *division))
    return std::nullopt;
  return Truncation{axis, division, coverage};
}

void reportRoundedDown(Review& review, const Event& event,
                       std::span<const Truncation> truncations) {
  const Launch& launch = *event.launch;
  const Truncation& first = truncations.front();
  const Number& count = first.division->left;
  const Number covered = launch.grid[first.axis] * launch.block[first.axis];
  const bool isEmpty = covered.constant() == 0;
  const auto missed = (count - covered).constant();
  Report report(
      isEmpty ? "launch/invalid-configuration" : "launch/grid-too-small", event,
      fmt::format("the grid of kernel `{}` is rounded down{}", launch.kernel,
                  isEmpty ? " to no blocks at all" : ", so the last elements get no thread"));
  report.label(missed ? fmt::format("starts {} for {}", counted(*covered.constant(), "thread"),
                                    counted(*count.constant(), "element"))
                      : fmt::format("too few threads, unless {} is a multiple of {}",
                                    numberPhrase(count), numberPhrase(first.division->right)));
  report.warningIf(!isEmpty && (!missed || first.coverage.bound == nullptr));
  for (const auto& [axis, division, coverage] : truncations) {
    report.note(division->span.text.find("ceil") != std::string::npos
                    ? "integer division drops the remainder here, before `ceil` sees it"
                    : "integer division drops the remainder here",
                division->span);
    const auto edit = roundingUp(event, *division);
    const bool isSafe = coverage.bound != nullptr && coverage.allGuarded;
    report.help(fmt::format(
        "round up: `{}`{}", edit ? edit->replacement : "(count + threads - 1) / threads",
        isSafe ? "" : ", and let the threads beyond the last element do nothing"));
    report.fix(isSafe ? edit : std::nullopt);
  }
  review.add(report.explains(outcomeOf(event)));
}

void checkFixedGrid(Review& review, const Event& event, unsigned axis) {
  const Launch& launch = *event.launch;
  const Coverage coverage = coverageOf(launch, axis, nullptr);
  if (coverage.bound == nullptr || coverage.access == nullptr ||
      !launch.configuration[1].span.known())
    return;
  const auto threads = (launch.grid[axis] * launch.block[axis]).constant();
  const auto wanted = coverage.bound->right.constant();
  const auto launchesIt = [&](const Event* other) {
    return other->launch->kernel == launch.kernel;
  };
  if (!threads || !wanted || *threads <= 0 || *threads >= *wanted ||
      std::ranges::count_if(review.launches(), launchesIt) > 1)
    return;
  Report report("launch/grid-too-small", event,
                fmt::format("kernel `{}` is launched with {} for {}", launch.kernel,
                            counted(*threads, "thread"), counted(*wanted, "element")));
  report.warningIf(true).note("each thread takes one element", coverage.access->span);
  report.help(
      "launch `(count + threads - 1) / threads` blocks, or loop in the kernel with a stride "
      "of `gridDim.x * blockDim.x`");
  review.add(report.explains(outcomeOf(event)));
}

}  // namespace

void checkGridTooSmall(Review& review) {
  for (const Event* event : review.launches()) {
    const Launch& launch = *event->launch;
    if (launch.readsGridSize || !launch.followed) continue;
    std::vector<Truncation> truncations;
    for (unsigned axis = 0; axis < launch.grid.size(); ++axis)
      if (auto truncation = truncationOf(review, launch, axis)) truncations.push_back(*truncation);
    if (!truncations.empty()) reportRoundedDown(review, *event, truncations);
    for (unsigned axis = 0; axis < launch.grid.size(); ++axis)
      if (!soleAtom(launch.grid[axis], Atom::Kind::Quotient)) checkFixedGrid(review, *event, axis);
  }
}

}  // namespace drylaunch::analyze

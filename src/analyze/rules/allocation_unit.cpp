// An allocation whose size counts elements, or elements of a smaller type, instead of bytes.
#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "analyze/rules/catalogue.hpp"
#include "analyze/rules/support/edits.hpp"
#include "analyze/rules/support/numbers.hpp"
#include "analyze/rules/support/phrases.hpp"

namespace drylaunch::analyze {
namespace {

struct Rescaling {
  std::string help;
  std::optional<Edit> edit;
};

// Only if the overrun ends just where the object would, had it been given the right unit.
std::optional<Rescaling> rescalingFor(const Review& review, const Overrun& overrun) {
  if (overrun.element == nullptr || !overrun.capacitySpan.known() || overrun.reach.begin < 0 ||
      overrun.object->kind == Object::Kind::Vector ||
      overrun.object->allocator.starts_with("new") || overrun.object->allocator == "calloc" ||
      overrun.object->allocator == "cudaMallocPitch")
    return std::nullopt;
  const Type& element = *overrun.element;
  const auto size = static_cast<std::int64_t>(element.size);
  const Atom* unit = unitOf(overrun.capacity);
  const Event& allocation = overrun.object->creation
                                ? review.trace().events[*overrun.object->creation]
                                : overrun.step.onHost();
  if (unit != nullptr && unit->type.kind == Type::Kind::Pointer && unit->operand.known() &&
      element.kind != Type::Kind::Pointer && soleAtom(overrun.capacity, Atom::Kind::SizeOf)) {
    return Rescaling{fmt::format("{} is the size of a pointer, 8 bytes; allocate the number of "
                                 "elements times `sizeof({})`",
                                 quote(unit->span), element.name),
                     std::nullopt};
  }
  const std::int64_t written = unit != nullptr ? *unit->value : 1;
  const std::int64_t meant = overrun.reach.capacity / written * size;
  if (written >= size || overrun.reach.end > meant || overrun.reach.end <= meant - size ||
      (unit == nullptr && findAtom(overrun.capacity, Atom::Kind::SizeOf)))
    return std::nullopt;

  Rescaling rescaling;
  if (unit != nullptr) {
    rescaling = {fmt::format("its elements are `{0}`: use `sizeof({0})`, not {1}", element.name,
                             quote(unit->span)),
                 replaceSpan(unit->span, fmt::format("sizeof({})", element.name))};
  } else {
    const std::string bytes = timesSizeOf(overrun.capacitySpan, element);
    rescaling = {fmt::format("the size is in bytes, not in elements: `{}`", bytes),
                 replaceSpan(overrun.capacitySpan, bytes)};
  }
  if (!review.isOnlyUse(allocation)) rescaling.edit.reset();
  return rescaling;
}

bool hasSameUnit(const Overrun& left, const Overrun& right) {
  return left.capacity.equals(right.capacity) && right.element != nullptr &&
         left.element->size == right.element->size;
}

}  // namespace

void checkAllocationUnit(Review& review, std::span<const Overrun> overruns) {
  for (const Overrun& overrun : overruns) {
    if (review.isExplained(sizeOf(*overrun.object))) continue;
    const auto rescaling = rescalingFor(review, overrun);
    if (!rescaling) continue;
    Report report = overrun.report().help(rescaling->help).fix(rescaling->edit);
    // Allocations that repeat the mistake are mended together.
    std::set<const Object*> objects = {overrun.object};
    for (const Overrun& other : overruns) {
      const auto same = hasSameUnit(overrun, other) ? rescalingFor(review, other) : std::nullopt;
      if (!same) continue;
      if (objects.insert(other.object).second) report.noteCreation(*other.object);
      report.fix(same->edit).explains(sizeOf(*other.object));
    }
    // So are the copies that were given the same size, which would otherwise stay short.
    for (const Transfer& transfer : review.transfers()) {
      const Number* size = numberOf(transfer.size);
      const auto isMended = [&](const Operand& each) { return objects.contains(each.object()); };
      if (size == nullptr || !size->equals(overrun.capacity) ||
          std::ranges::none_of(transfer.operands, isMended))
        continue;
      const Atom* unit = unitOf(*size);
      report.fix(unit != nullptr
                     ? replaceSpan(unit->span, fmt::format("sizeof({})", overrun.element->name))
                     : replaceSpan(transfer.size->span,
                                   timesSizeOf(transfer.size->span, *overrun.element)));
      report.explains(outcomeOf(*transfer.event));
    }
    review.add(report);
  }
}

}  // namespace drylaunch::analyze

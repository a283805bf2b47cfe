#include "analyze/rules/support/accesses.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "analyze/rules/support/numbers.hpp"
#include "analyze/rules/support/phrases.hpp"
#include "findings/wording.hpp"

namespace drylaunch::analyze {
namespace {

// A member is accessed with its own type, so the pointer's type says more where it is known.
const Type* elementHeldBy(const Review& review, const Object& object) {
  if (object.type.kind == Type::Kind::Array) return elementOf(object.type);
  for (const Event& event : review.trace().events) {
    for (const Argument& argument : event.arguments) {
      const Type* element = elementOf(argument.type);
      if (element != nullptr && targetOf(argument.value) == &object) return element;
    }
  }
  return nullptr;
}

// Only a grid that is rounded up shows that its author expects sizes that are not round, and
// then only if nothing tests for that.
bool expectsUnevenSizes(const Review& review, const Overrun& overrun) {
  const auto isRounded = [](const Atom& atom) {
    return atom.kind == Atom::Kind::BlockIndex && findAtom(atom.right, Atom::Kind::Quotient);
  };
  const auto testsSize = [&](const Atom& remainder) {
    return findAtom(remainder.left, [&](const Atom& atom) {
             return findAtom(overrun.capacity,
                             [&](const Atom& other) { return other.id == atom.id; });
           }) != nullptr;
  };
  return findAtom(overrun.start, isRounded) != nullptr &&
         std::ranges::none_of(review.trace().remainders, testsSize);
}

std::optional<Overrun> overrunOfAccess(const Review& review, const Step& step) {
  const Value* address = addressOf(step);
  const Object* object = address != nullptr ? targetOf(*address) : nullptr;
  if (object == nullptr) return std::nullopt;
  Overrun overrun;
  overrun.step = step;
  overrun.object = object;
  overrun.start = address->number;
  if (object->bytes) {
    overrun.capacity = *object->bytes;
    overrun.capacitySpan = object->sizeSpan;
  } else if (isDynamicShared(*object) && step.launch != nullptr) {
    const Argument& size = step.launch->launch->configuration[2];
    if (numberOf(&size) == nullptr) return std::nullopt;
    overrun.capacity = size.value.number;
    overrun.capacitySpan = size.span;
  } else {
    return std::nullopt;
  }
  const auto reach =
      findOverrun(step, overrun.start, sizeOfType(accessedType(step)), overrun.capacity);
  if (!reach || (reach->onlyIfUneven && !expectsUnevenSizes(review, overrun))) return std::nullopt;
  overrun.reach = *reach;
  overrun.element = &accessedType(step);
  return overrun;
}

std::optional<Overrun> overrunOfOperand(const Transfer& transfer, const Operand& operand) {
  const auto start = operand.start();
  const Number* size = numberOf(transfer.size);
  if (!start || size == nullptr || !operand.object()->bytes) return std::nullopt;
  Number length = *size;
  if (transfer.height != nullptr) {
    const Number* height = numberOf(transfer.height);
    const Number* pitch = numberOf(operand.pitch);
    if (height == nullptr || pitch == nullptr || height->constant() == 0) return std::nullopt;
    length = length + *pitch * (*height - Number(1));
  }
  const Step step{transfer.event};
  const Object& object = *operand.object();
  const auto reach = findOverrun(step, *start, length, *object.bytes);
  if (!reach || reach->onlyIfUneven) return std::nullopt;
  return Overrun{step,          &transfer,       &operand,          &object, *start,
                 *object.bytes, object.sizeSpan, operand.element(), *reach};
}

std::string extentLabel(const Overrun& overrun) {
  const Reach& reach = overrun.reach;
  if (reach.isExample) {
    if (reach.begin < 0) return "reaches before the start";
    return fmt::format("reaches beyond its {}{}", bytesPhrase(overrun.capacity),
                       reach.onlyIfUneven ? ", unless the last block happens to be full" : "");
  }
  const auto size =
      static_cast<std::int64_t>(overrun.element != nullptr ? overrun.element->size : 0);
  if (overrun.transfer == nullptr && size != 0 && reach.capacity % size == 0) {
    const std::int64_t index = reach.begin < 0 ? reach.begin - size + 1 : reach.end - 1;
    return fmt::format("reaches element {} of {}", numberPhrase(Number(index / size)),
                       grouped(reach.capacity / size));
  }
  if (reach.begin < 0) return fmt::format("starts {} before it", counted(-reach.begin, "byte"));
  return fmt::format("needs {}, and it has {}", counted(reach.end, "byte"),
                     grouped(reach.capacity));
}

}  // namespace

const Value* addressOf(const Step& step) {
  if (step.isAccess()) return &step.event->address;
  const bool isAtomic =
      step.onDevice && isAtomicUpdate(*step.event) && elementOf(step.event->arguments[0].type);
  return isAtomic ? &step.event->arguments[0].value : nullptr;
}

const Type& accessedType(const Step& step) {
  return step.isAccess() ? step.event->type : *step.event->arguments[0].type.element;
}

bool isDynamicShared(const Object& object) {
  return object.kind == Object::Kind::Shared && !object.bytes;
}

const char* Overrun::rule() const {
  if (transfer != nullptr && transfer->isCuda) return "copy/out-of-bounds";
  return step.onDevice ? "memory/out-of-bounds" : "memory/host-out-of-bounds";
}

Report Overrun::report(Blame blame) const {
  const std::string action = transfer == nullptr
                                 ? actionOf(step)
                                 : fmt::format("`{}` {}", step.event->function,
                                               operand->isDestination ? "writes" : "reads");
  Report report(
      rule(), step,
      fmt::format("{} {} of {}", action, reach.begin < 0 ? "before the start" : "past the end",
                  nameOf(*object)));
  report.label(extentLabel(*this)).warningIf(reach.onlyIfUneven).noteCreation(*object);
  if (blame == Blame::Size) report.explains(sizeOf(*object));
  report.explains(outcomeOf(step.onHost()));
  // Arrays that one loop or one thread index runs over are left for the same reason.
  if (const Atom* counter = findAtom(start, [](const Atom& atom) { return atom.isCounter(); }))
    report.explains(rangeOf(*counter));
  return report;
}

std::vector<Overrun> findOverruns(const Review& review) {
  std::vector<Overrun> overruns;
  auto transfer = review.transfers().begin();
  for (const Step& step : review.steps()) {
    if (auto overrun = overrunOfAccess(review, step)) overruns.push_back(std::move(*overrun));
    if (transfer == review.transfers().end() || transfer->event != step.event) continue;
    for (const Operand& operand : transfer->operands)
      if (auto overrun = overrunOfOperand(*transfer, operand))
        overruns.push_back(std::move(*overrun));
    ++transfer;
  }
  for (Overrun& overrun : overruns) {
    const Type* held = elementHeldBy(review, *overrun.object);
    if (held != nullptr && (overrun.element == nullptr || held->kind == Type::Kind::Record))
      overrun.element = held;
  }
  return overruns;
}

}  // namespace drylaunch::analyze

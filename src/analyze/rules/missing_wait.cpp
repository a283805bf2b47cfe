// Host code that touches managed or pinned memory while a launch or a copy may still be using it.
// Any call that might wait is taken to wait for everything, except a wait for a stream that is
// plainly unrelated.
#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "analyze/rules/catalogue.hpp"
#include "analyze/rules/support/edits.hpp"
#include "analyze/rules/support/numbers.hpp"
#include "analyze/rules/support/phrases.hpp"

namespace drylaunch::analyze {
namespace {

// A use by the device that nothing has waited for.
struct PendingUse {
  Step step;
  const Object* object = nullptr;
  Number start;
  Number length;
  bool writes = false;
  const Argument* stream = nullptr;
};

bool isHostVisible(const Object* object) {
  return object != nullptr && object->bytes &&
         (object->kind == Object::Kind::Managed || object->kind == Object::Kind::Pinned);
}

// The distance between the places that an address can take; 0 if there is only one.
std::int64_t strideOf(const Number& start) {
  std::int64_t stride = 0;
  const Number folded = start.folded();
  for (const Number::Term& term : folded.terms()) {
    std::int64_t factor = term.atoms.empty() ? 0 : term.coefficient;
    for (const auto& atom : term.atoms)
      if (atom->kind == Atom::Kind::LoopCounter && atom->left.constant())
        factor *= atom->step.constant().value_or(1);
    stride = std::gcd(stride, factor);
  }
  return stride;
}

bool touchSameBytes(const PendingUse& device, const Step& host, const Number& start,
                    const Number& length) {
  const Number& capacity = *device.object->bytes;
  const auto mine = findReach(host, start, length, capacity);
  const auto theirs = findReach(device.step, device.start, device.length, capacity);
  if (!mine) return false;
  // A histogram is written at places that are not known, but surely somewhere.
  if (!theirs) return mine->begin == 0 && mine->end == mine->capacity && isReached(device.step);
  if (mine->end <= theirs->begin || theirs->end <= mine->begin) return false;
  // Different members of the same records do not meet.
  const std::int64_t stride = std::gcd(strideOf(start), strideOf(device.start));
  if (stride == 0) return true;
  const std::int64_t ahead = ((mine->begin - theirs->begin) % stride + stride) % stride;
  return ahead < device.length.constant().value_or(stride) ||
         stride - ahead < length.constant().value_or(stride);
}

bool isPolling(const Event& event) {
  return event.type.isVolatile || (event.scope->isLoop && !hasCounter(event.address.number));
}

bool isOwnStream(const Review& review, const Argument& stream) {
  return std::ranges::any_of(review.trace().events, [&](const Event& event) {
    return event.function.starts_with("cudaStreamCreate") && !event.arguments.empty() &&
           event.arguments[0].bare.text == '&' + stream.bare.text && event.callChain.empty();
  });
}

// Events and the default stream order the work of other streams.
bool areStreamsIndependent(const Review& review) {
  const auto usesDefault = [&](const Argument* stream) { return !isOwnStream(review, *stream); };
  return std::ranges::none_of(review.trace().events, [&](const Event& event) {
    const auto copy = transferOf(event);
    return event.function == "cudaStreamWaitEvent" || event.function == "cudaEventRecord" ||
           (event.launch && usesDefault(&event.launch->configuration[3])) ||
           (copy && copy->isAsync && usesDefault(copy->stream));
  });
}

void waitFor(const Review& review, const Event& call, std::vector<PendingUse>& pending) {
  const bool isSelective = !pending.empty() && isCallOf(call, "cudaStreamSynchronize", 1) &&
                           call.callChain.empty() && isOwnStream(review, call.arguments[0]) &&
                           areStreamsIndependent(review);
  std::erase_if(pending, [&](const PendingUse& use) {
    return !isSelective || !use.step.onHost().callChain.empty() ||
           use.stream->bare.text == call.arguments[0].bare.text;
  });
}

void reportMissingWait(Review& review, const PendingUse& use, const Event& access, bool writes,
                       const std::vector<PendingUse>& pending) {
  const Event& work = use.step.onHost();
  const std::string worker = work.launch ? fmt::format("kernel `{}`", work.launch->kernel)
                                         : fmt::format("`{}`", work.function);
  Report report(
      "race/host-and-device", access,
      fmt::format("host code {} {} while {} may still be {} it", writes ? "writes" : "reads",
                  nameOf(*use.object), worker, use.writes ? "writing" : "reading"));
  report.note("this returns before its work is done", work.span);
  if (work.launch)
    report.note(use.writes ? "the kernel writes it here" : "the kernel reads it here",
                use.step.event->span);
  const bool hasStream = use.stream->span.known() && use.stream->bare.text != "0";
  const bool isOneStream = std::ranges::all_of(pending, [&](const PendingUse& other) {
    return other.stream->bare.text == use.stream->bare.text;
  });
  const std::string wait = hasStream && isOneStream
                               ? fmt::format("cudaStreamSynchronize({});", use.stream->span.text)
                               : "cudaDeviceSynchronize();";
  report.help(fmt::format("wait for it first: `{}`", wait));
  const Event& last = pending.back().step.onHost();
  if (last.scope->encloses(*access.scope) || last.scope == work.scope)
    report.fix(insertAfter(last.statement, wait));
  review.add(report.explains(outcomeOf(work)));
}

void checkHostUse(Review& review, std::vector<PendingUse>& pending, const Step& step,
                  const Object* object, const Number& start, const Number& length, bool writes) {
  for (const PendingUse& use : pending) {
    if (use.object != object || (!writes && !use.writes) ||
        !follows(*step.event, use.step.onHost()) || !touchSameBytes(use, step, start, length))
      continue;
    reportMissingWait(review, use, *step.event, writes, pending);
    pending.clear();
    return;
  }
}

}  // namespace

void checkMissingWait(Review& review) {
  std::vector<PendingUse> pending;
  for (const Step& step : review.steps()) {
    const Event& event = *step.event;
    const Value* address = addressOf(step);
    const Object* object = address != nullptr ? targetOf(*address) : nullptr;
    if (step.onDevice) {
      if (step.launch != nullptr && isHostVisible(object)) {
        pending.push_back({step, object, address->number, sizeOfType(accessedType(step)),
                           event.kind != Event::Kind::Read,
                           &step.launch->launch->configuration[3]});
      }
    } else if (mayWait(event) ||
               (isHostVisible(object) && event.kind == Event::Kind::Read && isPolling(event))) {
      waitFor(review, event, pending);
    } else if (isHostVisible(object)) {
      checkHostUse(review, pending, step, object, address->number, sizeOfType(event.type),
                   event.kind == Event::Kind::Write);
    } else if (const auto copy = transferOf(event);
               copy && numberOf(copy->size) && copy->height == nullptr) {
      for (const Operand& operand : copy->operands) {
        if (!isHostVisible(operand.object()) || !operand.start()) continue;
        const Number& size = copy->size->value.number;
        if (copy->isAsync) {
          pending.push_back({step, operand.object(), *operand.start(), size, operand.isDestination,
                             copy->stream});
        } else {
          checkHostUse(review, pending, step, operand.object(), *operand.start(), size,
                       operand.isDestination);
        }
      }
    }
  }
}

}  // namespace drylaunch::analyze

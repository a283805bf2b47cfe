// A null or unset pointer that is dereferenced, or given to a copy or a fill.
#include <fmt/core.h>

#include <algorithm>

#include "analyze/rules/catalogue.hpp"
#include "analyze/rules/support/numbers.hpp"
#include "analyze/rules/support/phrases.hpp"

namespace drylaunch::analyze {
namespace {

const char* adjectiveFor(const Value& value) {
  return value.kind == Value::Kind::Null ? "null" : "not set";
}

void addNullReport(Review& review, Report report, const Step& step, const Value& value) {
  report.note(value.kind == Value::Kind::Null ? "it is null from here on"
                                              : "it is declared here, without a value",
              value.origin);
  report.help("allocate the memory first, and check that this is the pointer that receives it");
  review.add(report.explains(originOf(value)).explains(outcomeOf(step.onHost())));
}

// A helper may use an optional pointer under a condition that its caller knows to be false.
bool isCertainUse(const Step& step, const Value& value) {
  if (!isReached(step)) return false;
  if (value.kind == Value::Kind::Unset || step.onDevice || step.event->callChain.empty())
    return true;
  return std::ranges::all_of(step.event->scope->allGuards(),
                             [](const Guard& guard) { return hasCounter(guard.left); });
}

void checkOperands(Review& review, const Transfer& transfer) {
  if (transfer.size->value.constant() == 0) return;
  const Step step{transfer.event};
  for (const Operand& operand : transfer.operands) {
    const Value& value = operand.pointer->value;
    if (operand.isSymbol || !pointsNowhere(value) || !isCertainUse(step, value)) continue;
    Report report(transfer.isCuda ? "copy/invalid-pointer" : "memory/host-null-pointer", step,
                  fmt::format("the {} of `{}`, {}, is {}", operand.role(), transfer.event->function,
                              quote(operand.pointer->bare), adjectiveFor(value)));
    addNullReport(review, std::move(report), step, value);
  }
}

void checkDereference(Review& review, const Step& step) {
  const Value* address = addressOf(step);
  if (address == nullptr || !pointsNowhere(*address) || !isCertainUse(step, *address)) return;
  const bool isNull = address->kind == Value::Kind::Null;
  const char* rule = step.onDevice ? (isNull ? "memory/null-pointer" : "memory/wild-pointer")
                                   : (isNull ? "memory/host-null-pointer" : "memory/host-crash");
  const Span& pointer = step.isAccess() ? step.event->base : step.event->arguments[0].bare;
  addNullReport(review,
                Report(rule, step,
                       fmt::format("{} through {}, which is {}", actionOf(step), quote(pointer),
                                   adjectiveFor(*address))),
                step, *address);
}

}  // namespace

void checkNullPointer(Review& review) {
  auto transfer = review.transfers().begin();
  for (const Step& step : review.steps()) {
    checkDereference(review, step);
    if (transfer != review.transfers().end() && transfer->event == step.event)
      checkOperands(review, *transfer++);
  }
}

}  // namespace drylaunch::analyze

// A copy or a fill whose pointers lead to the other side than it says.
// Either the kind is wrong or the pointers are swapped. Which way the data has to go decides.
#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "analyze/rules/catalogue.hpp"
#include "analyze/rules/support/edits.hpp"
#include "analyze/rules/support/phrases.hpp"

namespace drylaunch::analyze {
namespace {

constexpr std::array<const char*, 4> kKindNames = {"cudaMemcpyHostToHost", "cudaMemcpyHostToDevice",
                                                   "cudaMemcpyDeviceToHost",
                                                   "cudaMemcpyDeviceToDevice"};

// Nothing for memory that both sides can use.
std::optional<bool> isOnDevice(const Operand& operand) {
  const Object* object = operand.object();
  if (operand.isSymbol || (object != nullptr && object->kind == Object::Kind::Device)) return true;
  if (object != nullptr && object->onHost()) return false;
  return std::nullopt;
}

bool isPassedTo(const Event& event, const Object* object) {
  return std::ranges::any_of(event.arguments, [&](const Argument& argument) {
    return targetOf(argument.value) == object;
  });
}

// Whether the copy must be meant to fill this device buffer; nothing if either way makes sense.
std::optional<bool> mustUpload(const Review& review, const Event& copy, const Object* buffer) {
  if (buffer == nullptr || !review.isOnlyUse(copy)) return std::nullopt;
  bool usedBefore = false;
  bool usedAfter = false;
  bool launchedBefore = false;
  for (const Event& event : review.trace().events) {
    if (&event == &copy || isRelease(event) || !isPassedTo(event, buffer)) continue;
    (&event < &copy ? usedBefore : usedAfter) = true;
    launchedBefore = launchedBefore || (event.launch && !usedAfter);
  }
  if (usedAfter && !launchedBefore) return usedBefore ? std::nullopt : std::optional(true);
  if (launchedBefore && !usedAfter) return false;
  return std::nullopt;
}

void mendDirection(const Review& review, const Transfer& transfer, Report& report) {
  const Operand& destination = transfer.operands[0];
  const Operand& source = transfer.operands[1];
  const auto to = isOnDevice(destination);
  const auto from = isOnDevice(source);
  if (!to || !from) {
    report.help("the destination comes first, then the source; check both against the direction");
    return;
  }
  const char* kind = kKindNames[(*from ? 2 : 0) + (*to ? 1 : 0)];
  const bool isReversed = to != from && transfer.expectsDevice(destination) == from &&
                          transfer.expectsDevice(source) == to;
  const auto upload = mustUpload(review, *transfer.event, (*to ? destination : source).object());
  if (isReversed && upload == *from) {
    report.help("swap the two pointers: the destination comes first");
    const auto swap = [&](const Argument& first, const Argument& second) {
      report.fix(replaceSpan(first.span, second.span.text));
      report.fix(replaceSpan(second.span, first.span.text));
    };
    swap(*destination.pointer, *source.pointer);
    // The pitches may stand in either order, so a 2D copy is left to its author.
    if (transfer.height != nullptr) report.fix(std::nullopt);
  } else if (to != from && (!isReversed || upload == *to)) {
    report.help(fmt::format("use `{}`", kind));
    if (review.isOnlyUse(*transfer.event)) report.fix(replaceSpan(transfer.kind->span, kind));
  } else {
    report.help(fmt::format("use `{}`, or {}", kind,
                            isReversed ? "swap the two pointers: the destination comes first"
                                       : "pass the pointer that was meant"));
  }
}

Report misplacedOperand(const Review& review, const Transfer& transfer, const Operand& operand) {
  const Event& event = *transfer.event;
  const std::string name = quote(operand.pointer->bare);
  if (transfer.fillValue != nullptr) {
    return Report("copy/invalid-pointer", event,
                  fmt::format("`{}` fills only device memory, but {} is on the host",
                              event.function, name))
        .help("pass the pointer from `cudaMalloc`, or use `memset` for host memory");
  }
  Report report("copy/wrong-direction", event,
                fmt::format("`{}` is told `{}`, but its {} {} is on the {}", event.function,
                            kKindNames[static_cast<std::size_t>(*transfer.direction())],
                            operand.role(), name, *isOnDevice(operand) ? "device" : "host"));
  // Drivers refuse host memory that is called device memory, but put up with the reverse.
  report.warningIf(std::ranges::none_of(transfer.operands, [&](const Operand& each) {
    return isOnDevice(each) == false && transfer.expectsDevice(each) == true;
  }));
  mendDirection(review, transfer, report);
  return report;
}

}  // namespace

void checkCopyDirection(Review& review) {
  for (const Transfer& transfer : review.transfers()) {
    if (!transfer.isCuda) continue;
    for (const Operand& operand : transfer.operands) {
      const auto actual = isOnDevice(operand);
      const auto said = transfer.expectsDevice(operand);
      if (!actual || !said || actual == said) continue;
      if (!*actual && review.mayBeRegistered(*operand.object())) continue;
      Report report = misplacedOperand(review, transfer, operand);
      if (operand.object() != nullptr) report.noteCreation(*operand.object());
      review.add(report.explains(outcomeOf(*transfer.event)));
    }
  }
}

}  // namespace drylaunch::analyze

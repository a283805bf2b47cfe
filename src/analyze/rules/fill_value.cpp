// A cudaMemset that is expected to store whole elements, where it stores one byte over and over.
#include <fmt/core.h>

#include <algorithm>

#include "analyze/rules/catalogue.hpp"
#include "analyze/rules/support/edits.hpp"
#include "analyze/rules/support/numbers.hpp"
#include "analyze/rules/support/phrases.hpp"

namespace drylaunch::analyze {
namespace {

bool repeatsOneByte(std::int64_t value) {
  const auto word = static_cast<std::uint32_t>(value);
  return word == (word & 0xffU) * 0x01010101U || word == (word & 0xffU) * 0x0101U;
}

// A small count in decimal is meant as a value; patterns are written in hexadecimal, or are large.
bool looksLikeElement(const Review& review, const Transfer& fill, std::int64_t value) {
  constexpr std::int64_t kSmallestPattern = 0x3f;
  const Operand& buffer = fill.operands[0];
  const Type* element = buffer.element();
  if (value <= 0 || value >= kSmallestPattern || fill.fillValue->bare.text.starts_with("0x") ||
      element == nullptr || element->size == 1 || buffer.object() == nullptr)
    return false;
  return std::ranges::any_of(review.steps(), [&](const Step& step) {
    const Value* address = addressOf(step);
    return step.onDevice && &step.onHost() > fill.event && address != nullptr &&
           address->object == buffer.object() && step.event->kind != Event::Kind::Write &&
           accessedType(step).size > 1;
  });
}

void checkSwappedFill(Review& review, const Transfer& fill) {
  const Number* value = numberOf(fill.fillValue);
  if (fill.size->bare.text != "0" || value == nullptr || value->constant() == 0) return;
  Report report(
      "copy/too-short", *fill.event,
      fmt::format("`{}` fills 0 bytes: its value and its size are swapped", fill.event->function));
  report.warningIf(true).help("the value comes first, then the number of bytes");
  report.fix(replaceSpan(fill.fillValue->span, "0"));
  report.fix(replaceSpan(fill.size->span, fill.fillValue->span.text));
  review.add(report.explains(outcomeOf(*fill.event)));
}

}  // namespace

void checkFillValue(Review& review) {
  for (const Transfer& fill : review.transfers()) {
    if (fill.fillValue == nullptr || !fill.isCuda) continue;
    checkSwappedFill(review, fill);
    const Argument& argument = *fill.fillValue;
    const auto value = argument.value.constant();
    // The value of a floating variable is not followed, and may well be 0.
    const bool isFraction =
        argument.type.kind == Type::Kind::Floating &&
        (value ? *value != 0 : argument.bare.text.find_first_of("-.0123456789") == 0);
    const bool isWide = value && (*value < -128 || *value > 255) && !repeatsOneByte(*value);
    if (!isFraction && !isWide && !(value && looksLikeElement(review, fill, *value))) continue;

    Report report(
        "copy/wide-fill-value", *fill.event,
        fmt::format("`{}` sets bytes, so the elements of {} do not become {}", fill.event->function,
                    quote(fill.operands[0].pointer->bare), quote(argument.bare)));
    if (value) report.label(fmt::format("stores {:#04x} in every byte", *value & 0xff));
    report.help("set the elements in a kernel, or copy them from a filled host array");
    review.add(report.warningIf(true).explains(outcomeOf(*fill.event)));
  }
}

}  // namespace drylaunch::analyze

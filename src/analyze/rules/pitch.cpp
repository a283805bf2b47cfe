// A copy or a fill whose pitch is not that of the rows on its side.
#include <fmt/core.h>

#include <algorithm>

#include "analyze/rules/catalogue.hpp"
#include "analyze/rules/support/edits.hpp"
#include "analyze/rules/support/numbers.hpp"
#include "analyze/rules/support/phrases.hpp"

namespace drylaunch::analyze {
namespace {

// What cudaMallocPitch returned for the object; null for any other.
const Atom* pitchOf(const Object* object) {
  if (object == nullptr || object->allocator != "cudaMallocPitch" || !object->bytes) return nullptr;
  return findAtom(*object->bytes, Atom::Kind::Pitch);
}

// A width that the device does not pad works by luck with any pitch.
bool isPadded(const Atom& pitch) { return pitch.left.constant().value_or(1) % 512 != 0; }

void checkBorrowedPitch(Review& review, const Transfer& transfer, const Operand& operand) {
  const Atom* pitch = soleAtom(operand.pitch->value.number, Atom::Kind::Pitch);
  const Object* object = operand.object();
  const Number* width = numberOf(transfer.size);
  const Number* height = numberOf(transfer.height);
  if (pitch == nullptr || object == nullptr || !object->bytes || width == nullptr ||
      height == nullptr || height->constant() == 1 || findAtom(*object->bytes, Atom::Kind::Pitch) ||
      !object->bytes->equals(*width * *height))
    return;
  Report report("copy/wrong-pitch", *transfer.event,
                fmt::format("`{}` is given the device's pitch for {}, whose rows are not padded",
                            transfer.event->function, nameOf(*object)));
  report.label(fmt::format("{} is larger than a row of {}, so it {} past the end",
                           quote(operand.pitch->bare), bytesPhrase(*width),
                           operand.isDestination ? "writes" : "reads"));
  report.warningIf(!isPadded(*pitch)).noteCreation(*object);
  report.help(fmt::format("each side has its own pitch; that of {} is {}", nameOf(*object),
                          quote(transfer.size->span)));
  if (review.isOnlyUse(*transfer.event))
    report.fix(replaceSpan(operand.pitch->span, transfer.size->span.text));
  const Operand* other = transfer.opposite(operand);
  if (other != nullptr && pitchOf(other->object()) == pitch &&
      other->pitch->value.number.equals(*width))
    report.fix(replaceSpan(other->pitch->span, operand.pitch->span.text));
  review.add(report.explains(outcomeOf(*transfer.event)));
}

void checkNarrowPitch(Review& review, const Transfer& transfer, const Operand& operand) {
  const Number* width = numberOf(transfer.size);
  if (width == nullptr) return;
  const Number& pitch = operand.pitch->value.number;
  const Type* element = operand.element();
  const bool isInElements = element != nullptr && element->size > 1 && width->constant() != 0 &&
                            (pitch * sizeOfType(*element)).equals(*width);
  if (!isInElements && (*width - pitch).constant().value_or(0) <= 0) return;
  Report report("copy/wrong-pitch", *transfer.event,
                fmt::format("`{}` is given rows of {}, but a pitch of only {} for {}",
                            transfer.event->function, bytesPhrase(*width), numberPhrase(pitch),
                            quote(operand.pointer->bare)));
  report.help("a pitch is the distance from one row to the next, in bytes and not in elements");
  if (isInElements && review.isOnlyUse(*transfer.event))
    report.fix(replaceSpan(operand.pitch->span, timesSizeOf(operand.pitch->span, *element)));
  review.add(report.explains(outcomeOf(*transfer.event)));
}

// It is a mistake only if something else uses the real pitch on the same memory.
bool isPitchUsed(const Review& review, const Object& object, const Atom& pitch) {
  const auto mentions = [&](const Number& number) {
    return findAtom(number, [&](const Atom& atom) { return atom.id == pitch.id; }) != nullptr;
  };
  return std::ranges::any_of(review.trace().events, [&](const Event& event) {
    const auto& arguments = event.arguments;
    return std::ranges::any_of(
               arguments, [&](const Argument& each) { return targetOf(each.value) == &object; }) &&
           std::ranges::any_of(arguments,
                               [&](const Argument& each) { return mentions(each.value.number); });
  });
}

void checkIgnoredPitch(Review& review, const Transfer& transfer, const Operand& operand) {
  const Atom* pitch = pitchOf(operand.object());
  const Number* size = numberOf(transfer.size);
  if (pitch == nullptr || size == nullptr || !isPadded(*pitch)) return;
  const Object& object = *operand.object();
  const Number packed = object.bytes->with(*pitch, pitch->left);
  const bool takesAsPacked = operand.pitch != nullptr
                                 ? operand.pitch->value.number.equals(pitch->left) &&
                                       transfer.height->value.constant() != 1
                                 : size->equals(packed) && !packed.equals(pitch->left);
  if (!takesAsPacked || !isPitchUsed(review, object, *pitch)) return;
  Report report("copy/wrong-pitch", *transfer.event,
                fmt::format("`{}` takes the rows of {} as packed, but `cudaMallocPitch` pads them",
                            transfer.event->function, nameOf(object)));
  report.warningIf(true).noteCreation(object);
  report.help(operand.pitch != nullptr
                  ? "pass the pitch that `cudaMallocPitch` returned"
                  : "use the 2D form of this call, with the pitch that `cudaMallocPitch` returned");
  const Event& allocation = review.trace().events[*object.creation];
  const std::string& place = allocation.arguments[1].bare.text;
  if (operand.pitch != nullptr && place.starts_with('&') && allocation.callChain.empty() &&
      transfer.event->callChain.empty())
    report.fix(replaceSpan(operand.pitch->span, place.substr(1)));
  review.add(report.explains(outcomeOf(*transfer.event)));
}

void checkWidthInElements(Review& review, const Transfer& transfer, const Operand& operand) {
  const Atom* pitch = pitchOf(operand.object());
  const Type* element = operand.element();
  const Number* width = numberOf(transfer.size);
  if (pitch == nullptr || element == nullptr || element->size == 1 || width == nullptr ||
      findAtom(*width, Atom::Kind::SizeOf) || !(*width * sizeOfType(*element)).equals(pitch->left))
    return;
  Report report("copy/too-short", *transfer.event,
                fmt::format("`{}` covers only {} of each row of {}", transfer.event->function,
                            bytesPhrase(*width), nameOf(*operand.object())));
  const std::string bytes = timesSizeOf(transfer.size->span, *element);
  report.warningIf(true).noteCreation(*operand.object());
  report.help(fmt::format("the width is in bytes, not in elements: `{}`", bytes));
  if (review.isOnlyUse(*transfer.event)) report.fix(replaceSpan(transfer.size->span, bytes));
  review.add(report.explains(outcomeOf(*transfer.event)));
}

}  // namespace

void checkPitch(Review& review) {
  for (const Transfer& transfer : review.transfers()) {
    for (const auto check : {checkBorrowedPitch, checkNarrowPitch, checkWidthInElements}) {
      for (const Operand& operand : transfer.operands)
        if (numberOf(operand.pitch) != nullptr) check(review, transfer, operand);
    }
    for (const Operand& operand : transfer.operands) checkIgnoredPitch(review, transfer, operand);
  }
}

}  // namespace drylaunch::analyze

// A copy or a fill whose size is a number of elements, the size of a pointer, or counts
// elements of another type.
#include <fmt/core.h>

#include <algorithm>

#include "analyze/rules/catalogue.hpp"
#include "analyze/rules/support/edits.hpp"
#include "analyze/rules/support/numbers.hpp"
#include "analyze/rules/support/phrases.hpp"

namespace drylaunch::analyze {
namespace {

struct Shortfall {
  std::string help;
  std::optional<Edit> edit;
};

bool isWhole(const Operand& operand) {
  return operand.start() && operand.start()->constant() == 0 && operand.object()->bytes;
}

std::optional<Shortfall> countedInElements(const Transfer& transfer, const Operand& operand) {
  const Number& size = transfer.size->value.number;
  const Type* element = operand.element();
  if (element == nullptr || !isWhole(operand)) return std::nullopt;
  const Atom* unit = unitOf(size);
  const Number written(unit != nullptr ? *unit->value : 1);
  const bool isPlainCount = unit == nullptr && !findAtom(size, Atom::Kind::SizeOf) &&
                            !findAtom(size, Atom::Kind::Quotient) &&
                            !size.equals(sizeOfType(*element));
  const bool isOtherType = unit != nullptr && !size.equals(written) && !unit->operand.known() &&
                           element->kind != Type::Kind::Record;
  if ((!isPlainCount && !isOtherType) ||
      *written.constant() >= static_cast<std::int64_t>(element->size) ||
      !(size * sizeOfType(*element)).equals(*operand.object()->bytes * written))
    return std::nullopt;
  // The other side may be smaller, or hold bytes.
  if (const Operand* other = transfer.opposite(operand)) {
    if (other->element() != nullptr && other->element()->size != element->size) return std::nullopt;
  }
  if (unit != nullptr) {
    return Shortfall{fmt::format("its elements are `{0}`: use `sizeof({0})`, not {1}",
                                 element->name, quote(unit->span)),
                     replaceSpan(unit->span, fmt::format("sizeof({})", element->name))};
  }
  const std::string bytes = timesSizeOf(transfer.size->span, *element);
  return Shortfall{fmt::format("the size is in bytes, not in elements: `{}`", bytes),
                   replaceSpan(transfer.size->span, bytes)};
}

// How the object's size can be written at the transfer.
std::optional<std::string> wholeSizeText(const Review& review, const Transfer& transfer) {
  const Object* first = transfer.operands[0].object();
  for (const Operand& operand : transfer.operands)
    if (!isWhole(operand) || !operand.object()->bytes->equals(*first->bytes)) return std::nullopt;
  for (const Operand& operand : transfer.operands) {
    const Object& object = *operand.object();
    if (operand.pointer->type.kind == Type::Kind::Array)
      return fmt::format("sizeof({})", operand.pointer->bare.text);
    if (object.creation && object.sizeSpan.editable &&
        (object.allocator == "malloc" || object.allocator == "cudaMalloc") &&
        review.trace().events[*object.creation].callChain.empty() &&
        transfer.event->callChain.empty())
      return object.sizeSpan.text;
  }
  return std::nullopt;
}

std::optional<Shortfall> sizeOfPointer(const Review& review, const Transfer& transfer,
                                       const Operand& operand) {
  const Atom* unit = soleAtom(transfer.size->value.number, Atom::Kind::SizeOf);
  if (unit == nullptr || unit->type.kind != Type::Kind::Pointer || !unit->operand.known() ||
      operand.element() == nullptr || operand.isSymbol ||
      unit->operand.text != operand.pointer->bare.text)
    return std::nullopt;
  const auto holdsPointers = [](const Operand& each) {
    return each.element() != nullptr ? each.element()->kind == Type::Kind::Pointer : each.isSymbol;
  };
  const auto hasEightBytes = [](const Operand& each) {
    return isWhole(each) && each.object()->bytes->constant().value_or(9) <= 8 &&
           !findAtom(*each.object()->bytes,
                     [](const Atom& atom) { return atom.type.kind == Type::Kind::Pointer; });
  };
  if (std::ranges::any_of(transfer.operands, holdsPointers) ||
      std::ranges::any_of(transfer.operands, hasEightBytes))
    return std::nullopt;
  const auto whole = wholeSizeText(review, transfer);
  return Shortfall{
      fmt::format("{} is the size of a pointer; pass `{}`", quote(unit->span),
                  whole.value_or(fmt::format("count * sizeof({})", operand.element()->name))),
      whole ? replaceSpan(transfer.size->span, *whole) : std::nullopt};
}

std::optional<Shortfall> sizeOfVector(const Transfer& transfer, const Operand& operand) {
  const Atom* unit = soleAtom(transfer.size->value.number, Atom::Kind::SizeOf);
  if (unit == nullptr || operand.object() == nullptr ||
      operand.object()->kind != Object::Kind::Vector || operand.element() == nullptr ||
      operand.pointer->bare.text != unit->operand.text + ".data()")
    return std::nullopt;
  const std::string bytes =
      fmt::format("{}.size() * sizeof({})", unit->operand.text, operand.element()->name);
  return Shortfall{
      fmt::format("{} does not count the elements; pass `{}`", quote(unit->span), bytes),
      replaceSpan(transfer.size->span, bytes)};
}

// Then it is the first of several pieces.
bool isContinued(const Review& review, const Object* object) {
  return object != nullptr && std::ranges::any_of(review.transfers(), [&](const Transfer& other) {
           return std::ranges::any_of(other.operands, [&](const Operand& operand) {
             return operand.object() == object && operand.start() &&
                    operand.start()->constant() != 0;
           });
         });
}

}  // namespace

void checkShortCopy(Review& review) {
  for (const Transfer& transfer : review.transfers()) {
    if (transfer.height != nullptr || numberOf(transfer.size) == nullptr) continue;
    for (const Operand& operand : transfer.operands) {
      auto shortfall = sizeOfPointer(review, transfer, operand);
      if (!shortfall) shortfall = sizeOfVector(transfer, operand);
      if (!shortfall) shortfall = countedInElements(transfer, operand);
      if (!shortfall || isContinued(review, operand.object())) continue;

      const Object* object = operand.object();
      Report report(
          "copy/too-short", *transfer.event,
          fmt::format("`{}` covers only the first {} of {}", transfer.event->function,
                      bytesPhrase(transfer.size->value.number), quote(operand.pointer->bare)));
      if (object != nullptr) report.noteCreation(*object);
      report.warningIf(true).help(shortfall->help);
      if (review.isOnlyUse(*transfer.event)) report.fix(shortfall->edit);
      review.add(report.explains(outcomeOf(*transfer.event)));
    }
  }
}

}  // namespace drylaunch::analyze

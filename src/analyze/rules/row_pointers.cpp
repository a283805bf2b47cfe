// A table of pointers to rows that is copied as if it held the rows themselves.
#include <fmt/core.h>

#include "analyze/rules/catalogue.hpp"
#include "analyze/rules/support/edits.hpp"
#include "analyze/rules/support/numbers.hpp"
#include "analyze/rules/support/phrases.hpp"

namespace drylaunch::analyze {
namespace {

bool holdsRowsNotPointers(const Transfer& transfer, const Operand& table) {
  const Type* row = table.element();
  const Number* size = numberOf(transfer.size);
  const Atom* unit = size != nullptr ? unitOf(*size) : nullptr;
  if (row == nullptr || row->kind != Type::Kind::Pointer || elementOf(*row) == nullptr ||
      (table.pointer->bare.text.starts_with('&') && !table.pointer->bare.text.ends_with(']')))
    return false;
  if (unit != nullptr) return unit->type.name == row->element->name;
  const Type* other = transfer.opposite(table)->element();
  return transfer.height != nullptr && other != nullptr && other->name == row->element->name;
}

}  // namespace

void checkRowPointers(Review& review) {
  for (const Transfer& transfer : review.transfers()) {
    if (!transfer.isCuda || transfer.fillValue != nullptr) continue;
    for (const Operand& operand : transfer.operands) {
      if (transfer.expectsDevice(operand) == true || operand.isSymbol ||
          !holdsRowsNotPointers(transfer, operand))
        continue;
      const Span& table = operand.pointer->bare;
      Report report(
          "copy/out-of-bounds", *transfer.event,
          fmt::format("`{}` takes {} for one block of data, but it is a table of pointers",
                      transfer.event->function, quote(table)));
      report.label(operand.isDestination ? "overwrites the pointers, and what lies behind them"
                                         : "copies the pointers, and what lies behind them");
      if (operand.object() != nullptr) report.noteCreation(*operand.object());
      report.help(fmt::format(
          "keep all rows in one allocation, or copy each `{}[row]` with its own `cudaMemcpy`",
          asOperand(table)));
      review.add(report.explains(outcomeOf(*transfer.event)));
    }
  }
}

}  // namespace drylaunch::analyze

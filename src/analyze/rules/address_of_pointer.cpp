// A copy or a fill that is given `&pointer` where the pointer itself is meant.
#include <fmt/core.h>

#include "analyze/rules/catalogue.hpp"
#include "analyze/rules/support/edits.hpp"
#include "analyze/rules/support/numbers.hpp"
#include "analyze/rules/support/phrases.hpp"

namespace drylaunch::analyze {

void checkAddressOfPointer(Review& review) {
  for (const Transfer& transfer : review.transfers()) {
    for (const Operand& operand : transfer.operands) {
      const Argument& argument = *operand.pointer;
      const Object* variable = operand.object();
      const Number* size = numberOf(transfer.size);
      if (variable == nullptr || !variable->onHost() || operand.isSymbol || size == nullptr ||
          variable->type.kind != Type::Kind::Pointer || !argument.bare.text.starts_with('&'))
        continue;
      const bool isWrongSide = transfer.expectsDevice(operand) == true;
      const Atom* unit = unitOf(*size);
      const bool copiesMore = size->constant()
                                  ? *size->constant() > static_cast<std::int64_t>(sizeof(void*))
                                  : unit != nullptr && unit->type.kind != Type::Kind::Pointer;
      if (!isWrongSide && !copiesMore) continue;

      const char* rule = !transfer.isCuda                ? "memory/host-out-of-bounds"
                         : !isWrongSide                  ? "copy/out-of-bounds"
                         : transfer.fillValue != nullptr ? "copy/invalid-pointer"
                                                         : "copy/wrong-direction";
      Report report(rule, *transfer.event,
                    fmt::format("the {} of `{}` is the pointer variable {}, not the memory that it "
                                "points at",
                                operand.role(), transfer.event->function, nameOf(*variable)));
      report.label(quote(argument.bare) + " is the address of 8 bytes on the host");
      report.noteCreation(*variable).help(fmt::format("pass {} without `&`", nameOf(*variable)));
      report.fix(replaceSpan(argument.bare, argument.bare.text.substr(1)));
      review.add(report.explains(outcomeOf(*transfer.event)));
    }
  }
}

}  // namespace drylaunch::analyze

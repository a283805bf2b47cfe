// A __device__ or __constant__ variable that the host names in a way that cannot work.
#include <fmt/core.h>

#include <algorithm>

#include "analyze/rules/catalogue.hpp"
#include "analyze/rules/support/edits.hpp"
#include "analyze/rules/support/phrases.hpp"

namespace drylaunch::analyze {
namespace {

void checkSymbolOperand(Review& review, const Transfer& transfer, const Operand& operand) {
  const Argument& argument = *operand.pointer;
  const Object* object = operand.object();
  const std::string& text = argument.bare.text;
  if (object == nullptr) return;
  const auto reportThat = [&](const std::string& what) {
    Report report("copy/invalid-symbol", *transfer.event,
                  fmt::format("`{}` needs a device variable, but is given {}",
                              transfer.event->function, what));
    return report.explains(outcomeOf(*transfer.event));
  };

  const Object* pointee = targetOf(argument.referent);
  if (object->onHost() && pointee != nullptr && pointee->kind == Object::Kind::Symbol) {
    object = pointee;
    Report report = reportThat("an address, " + quote(argument.bare)).noteCreation(*object);
    if (argument.referent.number.constant() == 0) {
      report.help("pass the variable itself: " + nameOf(*object));
      if (text == '&' + object->name || text == fmt::format("&{}[0]", object->name))
        report.fix(replaceSpan(argument.span, object->name));
    } else {
      report.help(fmt::format("pass {} itself, and the offset in bytes as the fourth argument",
                              nameOf(*object)));
    }
    review.add(report);
  } else if (object->kind == Object::Kind::Literal) {
    Report report = reportThat("a string").help("pass the variable itself, without quotes");
    if (std::ranges::any_of(review.trace().objects, [&](const Object& other) {
          return other.kind == Object::Kind::Symbol && other.name == object->text;
        }))
      report.fix(replaceSpan(argument.span, object->text));
    review.add(report);
  } else if (object->kind == Object::Kind::Device || object->onHost()) {
    review.add(reportThat(quote(argument.bare) + ", which is none")
                   .noteCreation(*object)
                   .help("declare it `__device__` or `__constant__`; for memory from `cudaMalloc`, "
                         "use `cudaMemcpy`"));
  }
}

void checkPlainOperand(Review& review, const Transfer& transfer, const Operand& operand) {
  const Object* object = operand.object();
  if (object == nullptr || object->kind != Object::Kind::Symbol) return;
  Report report("copy/invalid-symbol", *transfer.event,
                fmt::format("`{}` is given the device variable {}, whose address the host lacks",
                            transfer.event->function, nameOf(*object)));
  report.noteCreation(*object).explains(outcomeOf(*transfer.event));
  const char* function = operand.isDestination ? "cudaMemcpyToSymbol" : "cudaMemcpyFromSymbol";
  report.help(transfer.fillValue != nullptr
                  ? "get its address with `cudaGetSymbolAddress`"
                  : fmt::format("use `{}` with {} itself", function, nameOf(*object)));
  const std::string& text = operand.pointer->bare.text;
  if (transfer.event->function == "cudaMemcpy" &&
      (text == object->name || text == '&' + object->name) &&
      transfer.expectsDevice(operand) == true) {
    report.fix(replaceSpan(transfer.event->functionName, function));
    report.fix(replaceSpan(operand.pointer->span, object->name));
    report.fix(replaceSpan(transfer.kind->span, "0, " + transfer.kind->span.text));
  }
  review.add(report);
}

}  // namespace

void checkInvalidSymbol(Review& review) {
  for (const Transfer& transfer : review.transfers()) {
    for (const Operand& operand : transfer.operands)
      (operand.isSymbol ? checkSymbolOperand : checkPlainOperand)(review, transfer, operand);
  }
}

}  // namespace drylaunch::analyze

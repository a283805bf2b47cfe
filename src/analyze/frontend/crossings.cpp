#include "analyze/frontend/crossings.hpp"

#include <clang/Basic/DiagnosticSema.h>

#include <algorithm>

namespace drylaunch::analyze {
namespace {

namespace diag = clang::diag;

const Message* wrongSideNote(const Message& message) {
  const auto has = [&](unsigned id) { return std::ranges::find(message.notes, id, &Message::id); };
  const auto note = has(diag::note_ovl_candidate_bad_target);
  // With a candidate on the right side, it is the arguments that are wrong.
  const bool hasRival =
      has(diag::note_ovl_candidate_bad_conv) != message.notes.end() &&
      !message.is(diag::err_typecheck_invalid_operands, diag::err_ovl_no_viable_function_in_init);
  return note == message.notes.end() || hasRival ? nullptr : &*note;
}

}  // namespace

const clang::FunctionDecl* functionIn(const Message& message) {
  return message.declarations.empty() ? nullptr : message.declarations[0]->getAsFunction();
}

std::optional<Crossing> crossingIn(const Unit& unit, const Message& message) {
  const Message* note = wrongSideNote(message);
  if (note == nullptr && !message.is(diag::err_ref_bad_target, diag::err_cuda_host_shared)) {
    return std::nullopt;
  }
  Crossing crossing{&message, unit.functionAt(message.location), functionIn(message), {}, false};
  if (crossing.caller == nullptr) return std::nullopt;
  if (message.is(diag::err_cuda_host_shared)) {
    crossing.name = "__shared__";
    crossing.isVariable = true;
  } else if (note != nullptr) {
    crossing.callee = nullptr;
    const CallSite* call = unit.callAt(message.location);
    if (call != nullptr && unit.holds(call->callee->getSourceRange(), message.location)) {
      crossing.name = call->name;
      const auto found =
          std::ranges::find(call->candidates, note->location, &clang::FunctionDecl::getLocation);
      if (found != call->candidates.end()) crossing.callee = *found;
    }
    if (crossing.callee == nullptr && unit.isUsers(note->location)) {
      crossing.callee = unit.functionAt(note->location);
    }
    // An operator or a constructor.
    if (crossing.name.empty() && !message.types.empty()) {
      const bool hasOperand =
          message.is(diag::err_typecheck_invalid_operands) && !message.ranges.empty();
      crossing.name =
          hasOperand ? unit.textOf(message.ranges[0].getAsRange()) : unit.nameOf(message.types[0]);
      crossing.isVariable = true;
    }
  } else if (const auto* method = llvm::dyn_cast_or_null<clang::CXXMethodDecl>(crossing.callee);
             method != nullptr && method->getParent()->getName().starts_with("__cuda_builtin_")) {
    // Clang's `threadIdx` is of the class `__cuda_builtin_threadIdx_t`.
    const llvm::StringRef type = method->getParent()->getName();
    crossing.name = type.drop_front(type.drop_back(2).rfind('_') + 1).drop_back(2).str();
    crossing.callee = nullptr;
    crossing.isVariable = true;
  } else if (crossing.callee == nullptr) {
    return std::nullopt;
  }
  if (crossing.callee != nullptr) {
    crossing.name = crossing.callee->getNameAsString();
    crossing.isVariable = false;
  }
  if (crossing.name.empty()) crossing.name = unit.textOf(message.location);
  return crossing;
}

}  // namespace drylaunch::analyze

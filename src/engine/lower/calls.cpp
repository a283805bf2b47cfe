// Calls. Arguments and results stay in the caller's locals, and the callee works on those: when it
// is inlined, directly, and otherwise through their addresses.
#include <algorithm>

#include "engine/lower/lowering.hpp"

namespace drylaunch::engine {
namespace {

using ir::Op;
using Kind = ptx::Operand::Kind;

constexpr std::size_t kInliningBudget = 400'000;  // PTX instructions in one routine
constexpr std::size_t kAlwaysInlined = 40;        // a call costs more than so few instructions
constexpr unsigned kMaxInliningDepth = 100;

struct BuiltIn {
  std::string_view name;
  Op op;
  std::vector<unsigned> argumentBytes;
  unsigned resultBytes;
};

const std::vector<BuiltIn>& builtIns() {
  static const std::vector<BuiltIn> kTable{
      {.name = "vprintf", .op = Op::Printf, .argumentBytes = {8, 8}, .resultBytes = 4},
      {.name = "malloc", .op = Op::Malloc, .argumentBytes = {8}, .resultBytes = 8},
      {.name = "free", .op = Op::Free, .argumentBytes = {8}, .resultBytes = 0},
      {.name = "__assertfail",
       .op = Op::AssertFail,
       .argumentBytes = {8, 8, 4, 8},
       .resultBytes = 0},
  };
  return kTable;
}

}  // namespace

void Lowering::lowerCall() {
  std::vector<std::uint32_t> passed;
  for (const std::size_t list : {2, 0}) {
    for (const ptx::Operand& element : operand(list).elements) {
      if (element.kind != Kind::Variable) refuse();
      passed.push_back(localFor(element.index));
    }
  }
  const auto fits = [&](const Symbol& callee) {
    return callee.function->parameters.size() == operand(2).elements.size() &&
           callee.function->results.size() == operand(0).elements.size();
  };

  const ptx::Operand& target = operand(1);
  if (target.kind == Kind::Symbol) {
    const std::optional<Symbol> callee = kernel_.symbols().resolve(target.name, symbol_.module);
    if (!callee && lowerBuiltIn(target.name, passed)) return;
    if (callee && (callee->function == nullptr || callee->function->isKernel || !fits(*callee)))
      refuse();
    if (callee && mayInline(*callee)) {
      Lowering(kernel_, output_, *callee, place_, this, passed).run();
      return;
    }
    if (callee) kernel_.requireRoutine(*callee, place_);
  } else {
    for (const Symbol& candidate : kernel_.symbols().addressTaken()) {
      if (fits(candidate)) kernel_.requireRoutine(candidate, place_);
    }
  }
  const ValueId address = get(target, ptx::Type::U64);
  emit({.op = Op::Call, .index = static_cast<std::uint32_t>(function_.calls.size())}, {address});
  function_.calls.push_back({.locals = std::move(passed)});
}

bool Lowering::lowerBuiltIn(std::string_view name, const std::vector<std::uint32_t>& passed) {
  const auto builtIn = std::ranges::find(builtIns(), name, &BuiltIn::name);
  if (builtIn == builtIns().end()) return false;
  if (operand(2).elements.size() < builtIn->argumentBytes.size()) refuse();
  ir::Instruction call{.op = builtIn->op};
  for (const unsigned bytes : builtIn->argumentBytes) {
    const Pointer argument{.base = addressOfLocal(passed[call.sourceCount]), .offset = 0};
    call.addSource(emitFor(ir::widthFor(bytes), accessAt(Op::Load, argument, bytes)));
  }
  if (builtIn->resultBytes == 0) {
    emit(call);
    return true;
  }
  const ValueId result = emitFor(ir::widthFor(builtIn->resultBytes), call);
  if (!operand(0).elements.empty()) {
    const Pointer returned{.base = addressOfLocal(passed.back()), .offset = 0};
    emit(accessAt(Op::Store, returned, builtIn->resultBytes), {result});
  }
  return true;
}

bool Lowering::mayInline(const Symbol& callee) const {
  unsigned depth = 0;
  for (const Lowering* copy = this; copy != nullptr; copy = copy->outer_) {
    if (copy->symbol_.function == callee.function || ++depth > kMaxInliningDepth) return false;
  }
  const std::size_t size = callee.module->body(*callee.function).instructions.size();
  return output_.instructionsLowered + size < kInliningBudget * (size <= kAlwaysInlined ? 2 : 1);
}

}  // namespace drylaunch::engine

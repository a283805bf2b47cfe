#include <fmt/core.h>

#include <set>

#include "analyze/frontend/portability.hpp"
#include "analyze/frontend/tree_rules.hpp"

namespace drylaunch::analyze {
namespace {

// The variable of which this is the whole, an element or a member.
const clang::DeclRefExpr* wholeOf(const clang::Expr* part) {
  while (true) {
    part = part->IgnoreParenImpCasts();
    const auto* element = llvm::dyn_cast<clang::ArraySubscriptExpr>(part);
    const auto* member = llvm::dyn_cast<clang::MemberExpr>(part);
    if (element != nullptr && element->getBase()->IgnoreParenImpCasts()->getType()->isArrayType()) {
      part = element->getBase();
    } else if (member != nullptr && !member->isArrow()) {
      part = member->getBase();
    } else {
      return llvm::dyn_cast<clang::DeclRefExpr>(part);
    }
  }
}

struct DirectAccess {
  const clang::DeclRefExpr* reference = nullptr;
  bool writes = false;
};

DirectAccess directAccessIn(const clang::Stmt& statement) {
  if (const auto* cast = llvm::dyn_cast<clang::ImplicitCastExpr>(&statement);
      cast != nullptr && cast->getCastKind() == clang::CK_LValueToRValue) {
    return {wholeOf(cast), false};
  }
  if (const auto* binary = llvm::dyn_cast<clang::BinaryOperator>(&statement);
      binary != nullptr && binary->isAssignmentOp()) {
    return {wholeOf(binary->getLHS()), true};
  }
  if (const auto* unary = llvm::dyn_cast<clang::UnaryOperator>(&statement);
      unary != nullptr && unary->isIncrementDecrementOp()) {
    return {wholeOf(unary->getSubExpr()), true};
  }
  return {};
}

Diagnosis wrongSide(const Unit& unit, const clang::DeclRefExpr& use, std::string message,
                    std::string help) {
  Diagnosis diagnosis =
      errorAt(unit, use.getLocation(), "build/variable-on-wrong-side", std::move(message));
  diagnosis.finding.key = "qualifier of " + use.getDecl()->getNameAsString();
  diagnosis.finding.related = {{"it is declared here", unit.locate(use.getDecl()->getLocation())}};
  diagnosis.finding.help = {std::move(help)};
  return diagnosis;
}

}  // namespace

void checkVariableSides(const Unit& unit, Analysis& analysis) {
  std::set<const clang::VarDecl*> reported;
  for (const clang::FunctionDecl* function : unit.functions) {
    const Side side = sideOf(*function);
    if (side == Side::Both || !function->doesThisDeclarationHaveABody()) continue;
    // It may lack a qualifier, and is then blamed for that.
    if (side == Side::Host && !function->isMain() && !analysis.compileErrors.empty()) continue;
    forEachStatement(function->getBody(), [&](const clang::Stmt& statement) {
      const auto [use, writes] = directAccessIn(statement);
      const clang::VarDecl* variable = use != nullptr ? variableNamedBy(use) : nullptr;
      if (variable == nullptr || !variable->isFileVarDecl() ||
          use->isNonOdrUse() != clang::NOUR_None || !unit.isUsers(variable->getLocation()) ||
          reported.contains(variable)) {
        return;
      }
      const bool isConstant =
          unit.context.getBaseElementType(variable->getType()).isConstQualified();
      const bool isForeign = side == Side::Host ? livesOnDevice(*variable) : livesOnHost(*variable);
      const bool isReadOnly =
          side != Side::Host && writes && variable->hasAttr<clang::CUDAConstantAttr>();
      if (isConstant || !(isForeign || isReadOnly) ||
          unit.functionAt(use->getLocation()) != function)
        return;
      reported.insert(variable);
      const std::string name = variable->getNameAsString();
      if (isReadOnly) {
        analysis.compileErrors.push_back(wrongSide(
            unit, *use, fmt::format("`{}` is `__constant__`, so it cannot be assigned", name),
            "set it from the host with `cudaMemcpyToSymbol`; kernels can only read it"));
      } else if (side != Side::Host) {
        analysis.compileErrors.push_back(wrongSide(
            unit, *use, fmt::format("device code uses `{}`, which exists only on the host", name),
            "pass its value as an argument, or declare it `__device__` or `__constant__`"));
      } else {
        analysis.diagnoses.push_back(wrongSide(
            unit, *use, fmt::format("host code uses `{}`, which lives on the device", name),
            fmt::format("use `{}`, or declare it `__managed__`",
                        writes ? "cudaMemcpyToSymbol" : "cudaMemcpyFromSymbol")));
        analysis.diagnoses.back().finding.severity = Severity::Warning;
        analysis.diagnoses.back().finding.details = {
            "the host reaches only a placeholder, which kernels never see"};
      }
    });
  }
}

}  // namespace drylaunch::analyze

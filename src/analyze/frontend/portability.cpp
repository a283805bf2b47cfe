#include "analyze/frontend/portability.hpp"

#include <clang/AST/StmtCXX.h>

#include <algorithm>
#include <set>

#include "findings/known_names.hpp"

namespace drylaunch::analyze {
namespace {

class Portability {
 public:
  Portability(const Unit& unit, Side side) : unit_(unit), side_(side) {}

  bool ofBody(const clang::FunctionDecl& function) {
    const clang::FunctionDecl* definition = asWritten(function)->getDefinition();
    if (definition == nullptr) return false;
    if (!seen_.insert(definition).second) return true;
    bool portable = true;
    forEachStatement(definition->getBody(), [&](const clang::Stmt& statement) {
      portable = portable && allows(statement);
    });
    return portable;
  }

 private:
  bool allows(const clang::Stmt& statement) {
    if (llvm::isa<clang::AsmStmt, clang::CUDAKernelCallExpr, clang::CXXThrowExpr,
                  clang::CXXTryStmt>(statement)) {
      return false;
    }
    if (const auto* reference = llvm::dyn_cast<clang::DeclRefExpr>(&statement)) {
      return allows(*reference->getDecl());
    }
    if (const auto* member = llvm::dyn_cast<clang::MemberExpr>(&statement)) {
      return allows(*member->getMemberDecl());
    }
    if (const auto* construction = llvm::dyn_cast<clang::CXXConstructExpr>(&statement)) {
      return allows(*construction->getConstructor());
    }
    if (const auto* overloads = llvm::dyn_cast<clang::OverloadExpr>(&statement)) {
      return std::ranges::any_of(overloads->decls(), [&](const clang::NamedDecl* candidate) {
        return allows(*candidate->getUnderlyingDecl());
      });
    }
    return true;
  }

  bool allows(const clang::NamedDecl& declaration) {
    if (const auto* variable = llvm::dyn_cast<clang::VarDecl>(&declaration)) {
      return side_ == Side::Host ? !livesOnDevice(*variable) && !isThreadVariable(*variable)
                                 : !livesOnHost(*variable);
    }
    const clang::FunctionDecl* function = declaration.getAsFunction();
    if (function == nullptr || function->isImplicit() || function->isDefaulted() ||
        existsThere(*function)) {
      return true;
    }
    if (sideOf(*function) == Side::Kernel) return false;
    if (unit_.isUsers(function->getLocation())) return ofBody(*function);
    // `sqrtf` and `printf` are two functions to Clang, one for each side.
    const auto namesakes =
        function->getDeclContext()->getRedeclContext()->lookup(function->getDeclName());
    return !isAmong(function->getNameAsString(), "cuda*") &&
           std::ranges::any_of(namesakes, [&](const clang::NamedDecl* other) {
             const clang::FunctionDecl* twin = other->getUnderlyingDecl()->getAsFunction();
             return twin != nullptr && existsThere(*twin);
           });
  }

  [[nodiscard]] bool existsThere(const clang::FunctionDecl& function) const {
    return sideOf(function) == Side::Both || sideOf(function) == side_;
  }

  const Unit& unit_;
  Side side_;
  std::set<const clang::FunctionDecl*> seen_;
};

bool isManagedVariable(const clang::VarDecl& variable) {
  return std::ranges::any_of(variable.attrs(), [](const clang::Attr* attribute) {
    const auto* annotation = llvm::dyn_cast<clang::AnnotateAttr>(attribute);
    return annotation != nullptr && annotation->getAnnotation() == "managed";
  });
}

bool hasDeviceQualifier(const clang::VarDecl& variable) {
  return std::ranges::any_of(variable.attrs(), [](const clang::Attr* attribute) {
    // Clang makes every constant `__constant__` on its own.
    return !attribute->isImplicit() &&
           llvm::isa<clang::CUDADeviceAttr, clang::CUDAConstantAttr, clang::CUDASharedAttr>(
               attribute);
  });
}

}  // namespace

bool couldRunOn(const Unit& unit, const clang::FunctionDecl& function, Side side) {
  return Portability(unit, side).ofBody(function);
}

bool isThreadVariable(const clang::ValueDecl& declaration) {
  const clang::CXXRecordDecl* record = declaration.getType()->getAsCXXRecordDecl();
  return record != nullptr && record->getName().starts_with("__cuda_builtin_");
}

bool livesOnDevice(const clang::VarDecl& variable) {
  return hasDeviceQualifier(variable) && !isManagedVariable(variable);
}

bool livesOnHost(const clang::VarDecl& variable) {
  const clang::QualType type = variable.getType();
  const bool isFolded = type.isConstQualified() && !type->isArrayType();
  return variable.isFileVarDecl() && !hasDeviceQualifier(variable) && !isFolded &&
         !variable.isInvalidDecl() && !type->isDependentType();
}

}  // namespace drylaunch::analyze

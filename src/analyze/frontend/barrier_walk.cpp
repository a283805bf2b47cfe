#include "analyze/frontend/barrier_walk.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include "findings/known_names.hpp"

namespace drylaunch::analyze {
namespace {

using llvm::dyn_cast;
using Integer = std::optional<std::int64_t>;

constexpr int kMostWalkSteps = 20'000;
constexpr std::size_t kMostLegs = 64;
constexpr int kDeepestWalk = 4;

bool isBarrier(const clang::CallExpr& call) {
  const clang::FunctionDecl* callee = call.getDirectCallee();
  if (callee == nullptr) return false;
  const std::string name = callee->getNameAsString();
  if (callee->getASTContext().getLangOpts().OpenCL)
    return isAmong(name, "barrier work_group_barrier");
  const auto* method = dyn_cast<clang::CXXMethodDecl>(callee);
  return name.starts_with("__syncthreads") ||
         (name == "sync" && method != nullptr && method->getParent()->getName() == "thread_block");
}

// The variable that a statement assigns or counts.
const clang::Expr* targetOfChange(const clang::Stmt& statement) {
  const auto* binary = dyn_cast<clang::BinaryOperator>(&statement);
  const auto* unary = dyn_cast<clang::UnaryOperator>(&statement);
  if (binary != nullptr && binary->isAssignmentOp()) return binary->getLHS()->IgnoreParens();
  return unary != nullptr && unary->isIncrementDecrementOp() ? unary->getSubExpr()->IgnoreParens()
                                                             : nullptr;
}

template <typename... Kinds>
bool holdsAny(const clang::Stmt* root) {
  bool found = false;
  forEachStatement(
      root, [&](const clang::Stmt& statement) { found = found || llvm::isa<Kinds...>(statement); });
  return found;
}

Integer calculate(clang::BinaryOperatorKind operation, Integer left, Integer right) {
  if (operation == clang::BO_Mul && (left == 0 || right == 0)) return 0;
  // Within this range nothing overflows, and a sign that was lost shows.
  constexpr std::int64_t kLargest = std::int64_t{1} << 31;
  if (!left || !right || std::abs(*left) > kLargest || std::abs(*right) > kLargest)
    return std::nullopt;
  const bool canShift = *right >= 0 && *right < 31;
  switch (operation) {
    case clang::BO_Add: return *left + *right;
    case clang::BO_Sub: return *left - *right;
    case clang::BO_Mul: return *left * *right;
    case clang::BO_Div: return *right != 0 ? Integer(*left / *right) : std::nullopt;
    case clang::BO_Rem: return *right != 0 ? Integer(*left % *right) : std::nullopt;
    case clang::BO_Shl: return canShift ? Integer(*left << *right) : std::nullopt;
    case clang::BO_Shr: return canShift ? Integer(*left >> *right) : std::nullopt;
    case clang::BO_And: return *left & *right;
    case clang::BO_Or: return *left | *right;
    case clang::BO_Xor: return *left ^ *right;
    case clang::BO_LT: return *left < *right;
    case clang::BO_LE: return *left <= *right;
    case clang::BO_GT: return *left > *right;
    case clang::BO_GE: return *left >= *right;
    case clang::BO_EQ: return *left == *right;
    case clang::BO_NE: return *left != *right;
    default: return std::nullopt;
  }
}

class ThreadWalk {
 public:
  ThreadWalk(const Unit& unit, BarrierIndex& barriers, const KernelUse& use, const Triple& block,
             const Triple& thread)
      : unit_(unit), barriers_(barriers), use_(use), block_(block), thread_(thread) {}

  std::vector<Leg> run(const clang::FunctionDecl& kernel) {
    enter(kernel, use_.arguments);
    if (!lost_) legs_.push_back(std::move(leg_));
    return std::move(legs_);
  }

 private:
  enum class Exit : std::uint8_t { None, Break, Continue, Return };

  Integer enter(const clang::FunctionDecl& function, const std::vector<Integer>& arguments) {
    findAliased(function.getBody());
    for (unsigned index = 0; index < function.getNumParams(); ++index) {
      set(function.getParamDecl(index), index < arguments.size() ? arguments[index] : std::nullopt);
    }
    ++depth_;
    walk(function.getBody());
    --depth_;
    return std::exchange(returned_, std::nullopt);
  }

  // Variables that may change through a pointer, a reference or a lambda are never known.
  void findAliased(const clang::Stmt* body) {
    if (!searched_.insert(body).second) return;
    std::set<const clang::Stmt*> plain;
    forEachStatement(body, [&](const clang::Stmt& statement) {
      const auto* cast = dyn_cast<clang::ImplicitCastExpr>(&statement);
      if (cast != nullptr &&
          (cast->getCastKind() == clang::CK_LValueToRValue || cast->getType().isConstQualified())) {
        plain.insert(cast->getSubExpr()->IgnoreParens());
      }
      plain.insert(targetOfChange(statement));
      const auto* use = dyn_cast<clang::DeclRefExpr>(&statement);
      if (use != nullptr && !use->getType().isConstQualified() &&
          (!plain.contains(use) || use->refersToEnclosingVariableOrCapture())) {
        aliased_.insert(use->getDecl());
      }
    });
  }

  [[nodiscard]] Integer fitted(Integer value, clang::QualType type) const {
    if (!value || !type->isIntegralOrEnumerationType()) return std::nullopt;
    if (type->isBooleanType()) return *value != 0;
    const unsigned bits = unit_.context.getIntWidth(type);
    if (type->isSignedIntegerOrEnumerationType())
      return llvm::isIntN(bits, *value) ? value : std::nullopt;
    return *value >= 0 && llvm::isUIntN(bits, *value) ? value : std::nullopt;
  }

  Integer set(const clang::VarDecl* variable, Integer value) {
    if (variable == nullptr || !variable->hasLocalStorage() || aliased_.contains(variable) ||
        variable->getType().getAddressSpace() == clang::LangAS::opencl_local) {
      return std::nullopt;
    }
    return values_[variable] = fitted(value, variable->getType());
  }

  // For code that may or may not run.
  void skip(const clang::Stmt* statement) {
    lost_ = lost_ || barriers_.waitsIn(statement);
    forEachStatement(statement, [&](const clang::Stmt& part) {
      if (const clang::Expr* target = targetOfChange(part))
        set(variableNamedBy(target), std::nullopt);
    });
  }

  Exit walk(const clang::Stmt* statement) {
    if (statement == nullptr) return Exit::None;
    if (const auto* expression = dyn_cast<clang::Expr>(statement)) {
      evaluate(expression);
    } else if (const auto* block = dyn_cast<clang::CompoundStmt>(statement)) {
      for (const clang::Stmt* part : block->body()) {
        if (const Exit exit = walk(part); exit != Exit::None) return exit;
      }
    } else if (const auto* declarations = dyn_cast<clang::DeclStmt>(statement)) {
      for (const clang::Decl* declaration : declarations->decls()) {
        if (const auto* variable = dyn_cast<clang::VarDecl>(declaration))
          set(variable, evaluate(variable->getInit()));
      }
    } else if (const auto* result = dyn_cast<clang::ReturnStmt>(statement)) {
      returned_ = evaluate(result->getRetValue());
      return Exit::Return;
    } else {
      return walkControl(*statement);
    }
    return lost_ ? Exit::Return : Exit::None;
  }

  Exit walkControl(const clang::Stmt& statement) {
    if (llvm::isa<clang::BreakStmt>(statement)) return Exit::Break;
    if (llvm::isa<clang::ContinueStmt>(statement)) return Exit::Continue;
    if (const auto* marked = dyn_cast<clang::AttributedStmt>(&statement))
      return walk(marked->getSubStmt());
    if (const auto* branch = dyn_cast<clang::IfStmt>(&statement)) return walkIf(*branch);
    if (barriers_.waitsIn(&statement) || holdsAny<clang::ReturnStmt>(&statement)) {
      if (const auto* loop = dyn_cast<clang::ForStmt>(&statement)) {
        walk(loop->getInit());
        return walkLoop(loop->getCond(), loop->getBody(), loop->getInc(), true);
      }
      if (const auto* loop = dyn_cast<clang::WhileStmt>(&statement))
        return walkLoop(loop->getCond(), loop->getBody(), nullptr, true);
      if (const auto* loop = dyn_cast<clang::DoStmt>(&statement))
        return walkLoop(loop->getCond(), loop->getBody(), nullptr, false);
    }
    skip(&statement);
    lost_ = lost_ || holdsAny<clang::ReturnStmt, clang::GotoStmt, clang::AsmStmt>(&statement) ||
            (llvm::isa<clang::SwitchStmt>(statement) && holdsAny<clang::ContinueStmt>(&statement));
    return lost_ ? Exit::Return : Exit::None;
  }

  Exit walkIf(const clang::IfStmt& branch) {
    walk(branch.getInit());
    walk(branch.getConditionVariableDeclStmt());
    const Integer holds = evaluate(branch.getCond());
    const bool matters =
        barriers_.waitsIn(&branch) ||
        holdsAny<clang::ReturnStmt, clang::BreakStmt, clang::ContinueStmt, clang::GotoStmt>(
            &branch);
    if (holds && !lost_) {
      if (matters) leg_.decisions.push_back({branch.getCond(), *holds != 0});
      return walk(*holds != 0 ? branch.getThen() : branch.getElse());
    }
    skip(&branch);
    lost_ = lost_ || matters;
    return lost_ ? Exit::Return : Exit::None;
  }

  Exit walkLoop(const clang::Expr* condition, const clang::Stmt* body, const clang::Expr* step,
                bool testsFirst) {
    for (bool tests = testsFirst;; tests = true) {
      const Integer holds = tests && condition != nullptr ? evaluate(condition) : 1;
      lost_ = lost_ || !holds || ++steps_ > kMostWalkSteps;
      if (lost_) return Exit::Return;
      if (tests && condition != nullptr) leg_.decisions.push_back({condition, *holds != 0});
      const Exit exit = *holds != 0 ? walk(body) : Exit::Break;
      if (exit == Exit::Return) return exit;
      if (exit == Exit::Break) return Exit::None;
      evaluate(step);
    }
  }

  Integer evaluate(const clang::Expr* expression) {
    if (expression == nullptr) return std::nullopt;
    lost_ = lost_ || ++steps_ > kMostWalkSteps || expression->containsErrors();
    if (lost_) return std::nullopt;
    return fitted(evaluateBare(*expression->IgnoreParens()), expression->getType());
  }

  Integer evaluateBare(const clang::Expr& expression) {
    if (const auto* cast = dyn_cast<clang::CastExpr>(&expression))
      return evaluate(cast->getSubExpr());
    if (const auto* full = dyn_cast<clang::FullExpr>(&expression))
      return evaluate(full->getSubExpr());
    if (const auto* binary = dyn_cast<clang::BinaryOperator>(&expression))
      return evaluateBinary(*binary);
    if (const auto* unary = dyn_cast<clang::UnaryOperator>(&expression))
      return evaluateUnary(*unary);
    if (const auto* call = dyn_cast<clang::CallExpr>(&expression)) return evaluateCall(*call);
    if (const auto* choice = dyn_cast<clang::ConditionalOperator>(&expression)) {
      if (const Integer holds = evaluate(choice->getCond()))
        return evaluate(*holds != 0 ? choice->getTrueExpr() : choice->getFalseExpr());
    } else if (const auto* pseudo = dyn_cast<clang::PseudoObjectExpr>(&expression)) {
      // Clang's `threadIdx.x` is a property.
      const auto* property =
          dyn_cast<clang::MSPropertyRefExpr>(pseudo->getSyntacticForm()->IgnoreParens());
      const clang::CXXRecordDecl* owner =
          property != nullptr ? property->getBaseExpr()->getType()->getAsCXXRecordDecl() : nullptr;
      if (owner != nullptr)
        return position(owner->getNameAsString(), property->getPropertyDecl()->getName()[0] - 'x');
    } else if (const auto known = values_.find(variableNamedBy(&expression));
               known != values_.end()) {
      return known->second;
    } else if (clang::Expr::EvalResult constant;
               expression.getType()->isIntegralOrEnumerationType() &&
               expression.EvaluateAsInt(constant, unit_.context)) {
      return constant.Val.getInt().tryExtValue();
    }
    skip(&expression);
    return std::nullopt;
  }

  [[nodiscard]] Integer position(std::string_view name, Integer axis) const {
    if (!axis || *axis < 0 || *axis >= std::ssize(thread_)) return std::nullopt;
    const auto size = [&](const Triple& sizes) {
      return sizes[*axis] > 0 ? Integer(sizes[*axis]) : std::nullopt;
    };
    if (isAmong(name, "__cuda_builtin_threadIdx_t get_local_id")) return thread_[*axis];
    if (isAmong(name, "__cuda_builtin_blockIdx_t get_group_id")) return block_[*axis];
    if (isAmong(name, "__cuda_builtin_blockDim_t get_local_size")) return size(use_.block);
    if (isAmong(name, "__cuda_builtin_gridDim_t get_num_groups")) return size(use_.grid);
    if (name == "get_global_size")
      return calculate(clang::BO_Mul, size(use_.block), size(use_.grid));
    if (name != "get_global_id") return std::nullopt;
    return calculate(clang::BO_Add, calculate(clang::BO_Mul, block_[*axis], size(use_.block)),
                     thread_[*axis]);
  }

  Integer evaluateUnary(const clang::UnaryOperator& unary) {
    const Integer operand = evaluate(unary.getSubExpr());
    if (unary.isIncrementDecrementOp()) {
      const Integer after = set(variableNamedBy(unary.getSubExpr()),
                                calculate(clang::BO_Add, operand, unary.isIncrementOp() ? 1 : -1));
      return unary.isPrefix() ? after : operand;
    }
    switch (unary.getOpcode()) {
      case clang::UO_LNot: return calculate(clang::BO_EQ, operand, 0);
      case clang::UO_Minus: return calculate(clang::BO_Sub, 0, operand);
      case clang::UO_Not: return calculate(clang::BO_Xor, operand, -1);
      default: return std::nullopt;
    }
  }

  Integer evaluateBinary(const clang::BinaryOperator& binary) {
    const clang::BinaryOperatorKind operation = binary.getOpcode();
    const Integer left = evaluate(binary.getLHS());
    if (binary.isLogicalOp()) {
      if (!left) {
        skip(binary.getRHS());
        return std::nullopt;
      }
      if ((*left != 0) == (operation == clang::BO_LOr)) return *left != 0;
      return calculate(clang::BO_NE, evaluate(binary.getRHS()), 0);
    }
    const Integer right = evaluate(binary.getRHS());
    if (!binary.isAssignmentOp())
      return binary.isCommaOp() ? right : calculate(operation, left, right);
    return set(
        variableNamedBy(binary.getLHS()),
        operation == clang::BO_Assign
            ? right
            : calculate(clang::BinaryOperator::getOpForCompoundAssignment(operation), left, right));
  }

  Integer evaluateCall(const clang::CallExpr& call) {
    std::vector<Integer> arguments;
    for (const clang::Expr* argument : call.arguments()) arguments.push_back(evaluate(argument));
    const clang::FunctionDecl* callee = call.getDirectCallee();
    lost_ = lost_ || callee == nullptr || callee->isNoReturn() || legs_.size() == kMostLegs;
    if (lost_) return std::nullopt;
    if (isBarrier(call)) {
      leg_.barrier = &call;
      legs_.push_back(std::exchange(leg_, {}));
    } else if (barriers_.waitsIn(callee->getBody())) {
      lost_ = depth_ == kDeepestWalk || llvm::isa<clang::CXXOperatorCallExpr>(call);
      if (!lost_) return enter(*callee->getDefinition(), arguments);
    } else if (arguments.size() == 1 && unit_.isOpenCl()) {
      return position(callee->getNameAsString(), arguments[0]);
    }
    return std::nullopt;
  }

  const Unit& unit_;
  BarrierIndex& barriers_;
  const KernelUse& use_;
  Triple block_;
  Triple thread_;
  std::map<const clang::VarDecl*, Integer> values_;
  std::set<const clang::Stmt*> searched_;
  std::set<const clang::ValueDecl*> aliased_;
  std::vector<Leg> legs_;
  Leg leg_;
  Integer returned_;
  int steps_ = 0;
  int depth_ = 0;
  bool lost_ = false;
};

}  // namespace

bool BarrierIndex::waitsIn(const clang::Stmt* statement) {
  if (statement == nullptr) return false;
  if (const auto [entry, isNew] = known_.try_emplace(statement, false); !isNew)
    return entry->second;
  bool waits = false;
  forEachStatement(statement, [&](const clang::Stmt& part) {
    const auto* call = dyn_cast<clang::CallExpr>(&part);
    if (waits || call == nullptr || call->getDirectCallee() == nullptr) return;
    waits = isBarrier(*call) || waitsIn(call->getDirectCallee()->getBody());
  });
  return known_[statement] = waits;
}

std::vector<Leg> walkThread(const Unit& unit, BarrierIndex& barriers,
                            const clang::FunctionDecl& kernel, const KernelUse& use,
                            const Triple& block, const Triple& thread) {
  return ThreadWalk(unit, barriers, use, block, thread).run(kernel);
}

}  // namespace drylaunch::analyze

#include "analyze/frontend/unit.hpp"

#include <clang/AST/DeclTemplate.h>
#include <clang/AST/DynamicRecursiveASTVisitor.h>

#include <algorithm>
#include <utility>

#include "analyze/flow/spans.hpp"

namespace drylaunch::analyze {
namespace {

class Indexer : public clang::DynamicRecursiveASTVisitor {
 public:
  explicit Indexer(Unit& unit) : unit_(unit) {}

  bool TraverseDecl(clang::Decl* declaration) override {
    if (declaration == nullptr) return true;
    if (!llvm::isa<clang::TranslationUnitDecl>(declaration) &&
        !unit_.isUsers(declaration->getLocation())) {
      return true;
    }
    const clang::FunctionDecl* outer = current_;
    if (const auto* function = llvm::dyn_cast<clang::FunctionDecl>(declaration);
        function != nullptr && !function->isImplicit()) {
      enter(*function);
    }
    clang::DynamicRecursiveASTVisitor::TraverseDecl(declaration);
    current_ = outer;
    return true;
  }

  bool TraverseLambdaExpr(clang::LambdaExpr* lambda) override {
    const clang::FunctionDecl* outer = current_;
    enter(*lambda->getCallOperator());
    clang::DynamicRecursiveASTVisitor::TraverseLambdaExpr(lambda);
    current_ = outer;
    return true;
  }

  bool VisitVarDecl(clang::VarDecl* variable) override {
    unit_.variables.push_back(variable);
    return true;
  }

  bool VisitStringLiteral(clang::StringLiteral* literal) override {
    if (literal->getCharByteWidth() == 1) unit_.literals.push_back(literal);
    return true;
  }

  bool VisitCallExpr(clang::CallExpr* call) override {
    add(*call, *call->getCallee(), {call->arg_begin(), call->arg_end()},
        llvm::isa<clang::CUDAKernelCallExpr>(call));
    return true;
  }

  // Of a refused call, Clang keeps the callee and then the arguments.
  bool VisitRecoveryExpr(clang::RecoveryExpr* recovery) override {
    const llvm::ArrayRef<clang::Expr*> parts = recovery->subExpressions();
    if (parts.empty()) return true;
    const auto next =
        clang::Lexer::findNextToken(unit_.sources.getSpellingLoc(parts[0]->getEndLoc()),
                                    unit_.sources, unit_.context.getLangOpts());
    if (next && next->isOneOf(clang::tok::l_paren, clang::tok::lesslessless)) {
      add(*recovery, *parts[0], {parts.begin() + 1, parts.end()},
          next->is(clang::tok::lesslessless));
    }
    return true;
  }

 private:
  void enter(const clang::FunctionDecl& function) {
    current_ = &function;
    unit_.functions.push_back(&function);
  }

  void add(const clang::Expr& expression, const clang::Expr& callee,
           std::vector<const clang::Expr*> arguments, bool isLaunch) {
    CallSite call{&expression, callee.IgnoreParenImpCasts(), {}, {}, std::move(arguments), current_,
                  isLaunch};
    const auto consider = [&](const clang::NamedDecl* declaration) {
      call.name = declaration->getNameAsString();
      if (const clang::FunctionDecl* function = declaration->getUnderlyingDecl()->getAsFunction()) {
        call.candidates.push_back(function);
      }
    };
    if (const auto* reference = llvm::dyn_cast<clang::DeclRefExpr>(call.callee)) {
      consider(reference->getDecl());
    } else if (const auto* member = llvm::dyn_cast<clang::MemberExpr>(call.callee)) {
      consider(member->getMemberDecl());
    } else if (const auto* overloads = llvm::dyn_cast<clang::OverloadExpr>(call.callee)) {
      call.name = overloads->getName().getAsString();
      std::ranges::for_each(overloads->decls(), consider);
    }
    unit_.calls.push_back(std::move(call));
  }

  Unit& unit_;
  const clang::FunctionDecl* current_ = nullptr;
};

bool isSameFunction(const clang::FunctionDecl& one, const clang::FunctionDecl& other) {
  const clang::FunctionDecl& left = *asWritten(one);
  const clang::FunctionDecl& right = *asWritten(other);
  return left.getCanonicalDecl() == right.getCanonicalDecl() ||
         (left.getDeclName() == right.getDeclName() &&
          left.getDeclContext()->getRedeclContext()->Equals(
              right.getDeclContext()->getRedeclContext()) &&
          left.getType().getCanonicalType() == right.getType().getCanonicalType());
}

}  // namespace

void indexUnit(Unit& unit) { Indexer(unit).TraverseAST(unit.context); }

bool Unit::isUsers(clang::SourceLocation location) const {
  return location.isValid() && analyze::isUsers(context, location);
}

bool Unit::isBefore(clang::SourceLocation left, clang::SourceLocation right) const {
  return left.isValid() && right.isValid() && sources.isBeforeInTranslationUnit(left, right);
}

bool Unit::holds(clang::SourceRange range, clang::SourceLocation location) const {
  return range.isValid() && location.isValid() && !isBefore(location, range.getBegin()) &&
         !isBefore(range.getEnd(), location);
}

Location Unit::locate(clang::SourceLocation location) const {
  if (location.isInvalid()) return {};
  return spanOf(context, sources.getFileLoc(location)).location;
}

std::string Unit::textOf(clang::SourceRange range) const { return spanOf(context, range).text; }

std::string Unit::nameOf(clang::QualType type) const {
  std::string name = type.getUnqualifiedType().getAsString(context.getPrintingPolicy());
  // OpenCL's default address space, which nobody writes.
  for (const std::string_view noise : {"__private ", "__private"}) {
    for (auto found = name.find(noise); found != std::string::npos; found = name.find(noise)) {
      name.erase(found, noise.size());
    }
  }
  return name;
}

const std::vector<clang::Token>& Unit::tokensAround(clang::SourceLocation location) const {
  const clang::FileID file = sources.getFileID(sources.getFileLoc(location));
  std::vector<clang::Token>& tokens = lexed[file];
  if (!tokens.empty()) return tokens;
  clang::Lexer lexer(file, sources.getBufferOrFake(file), sources, context.getLangOpts());
  do {
    lexer.LexFromRawLexer(tokens.emplace_back());
  } while (tokens.back().isNot(clang::tok::eof));
  return tokens;
}

std::string Unit::spellingOf(const clang::Token& token) const {
  return preprocessor.getSpelling(token);
}

const clang::FunctionDecl* Unit::functionAt(clang::SourceLocation location) const {
  const auto found = std::find_if(functions.rbegin(), functions.rend(), [&](const auto* function) {
    return holds(function->getSourceRange(), location);
  });
  return found == functions.rend() ? nullptr : *found;
}

const CallSite* Unit::callAt(clang::SourceLocation location) const {
  const auto found = std::find_if(calls.rbegin(), calls.rend(), [&](const CallSite& call) {
    return holds(call.expression->getSourceRange(), location);
  });
  return found == calls.rend() ? nullptr : &*found;
}

std::vector<const clang::FunctionDecl*> Unit::declarationsOf(
    const clang::FunctionDecl& function) const {
  std::vector<const clang::FunctionDecl*> result;
  std::ranges::copy_if(functions, std::back_inserter(result),
                       [&](const auto* other) { return isSameFunction(function, *other); });
  return result;
}

std::vector<const CallSite*> Unit::callsOf(const clang::FunctionDecl& function) const {
  std::vector<const CallSite*> result;
  for (const CallSite& call : calls) {
    if (std::ranges::any_of(call.candidates,
                            [&](const auto* other) { return isSameFunction(function, *other); })) {
      result.push_back(&call);
    }
  }
  return result;
}

std::optional<Edit> Unit::replacing(clang::CharSourceRange range, std::string text) const {
  const clang::CharSourceRange inFile =
      clang::Lexer::makeFileCharRange(range, sources, context.getLangOpts());
  if (inFile.isInvalid() || !isUsers(inFile.getBegin())) return std::nullopt;
  const unsigned begin = sources.getFileOffset(inFile.getBegin());
  return Edit{locate(inFile.getBegin()).file, begin, sources.getFileOffset(inFile.getEnd()) - begin,
              std::move(text)};
}

std::optional<Edit> Unit::replacing(clang::SourceRange tokens, std::string text) const {
  return replacing(clang::CharSourceRange::getTokenRange(tokens), std::move(text));
}

std::optional<Edit> Unit::inserting(clang::SourceLocation before, std::string text) const {
  return replacing(clang::CharSourceRange::getCharRange(before, before), std::move(text));
}

Side sideOf(const clang::FunctionDecl& function) {
  if (function.hasAttr<clang::CUDAGlobalAttr>()) return Side::Kernel;
  if (!function.hasAttr<clang::CUDADeviceAttr>()) return Side::Host;
  return function.hasAttr<clang::CUDAHostAttr>() ? Side::Both : Side::Device;
}

const clang::FunctionDecl* asWritten(const clang::FunctionDecl& function) {
  const clang::FunctionDecl* pattern = function.getTemplateInstantiationPattern(false);
  return pattern != nullptr ? pattern : &function;
}

void forEachStatement(const clang::Stmt* root,
                      const std::function<void(const clang::Stmt&)>& visit) {
  std::vector<const clang::Stmt*> pending{root};
  while (!pending.empty()) {
    const clang::Stmt* statement = pending.back();
    pending.pop_back();
    if (statement == nullptr) continue;
    visit(*statement);
    const auto first = static_cast<std::ptrdiff_t>(pending.size());
    for (const clang::Stmt* child : statement->children()) pending.push_back(child);
    std::reverse(pending.begin() + first, pending.end());
  }
}

const clang::VarDecl* variableNamedBy(const clang::Expr* expression) {
  const auto* reference = llvm::dyn_cast<clang::DeclRefExpr>(expression->IgnoreParenImpCasts());
  return reference == nullptr ? nullptr : llvm::dyn_cast<clang::VarDecl>(reference->getDecl());
}

std::vector<Edit> allOrNone(const std::vector<std::optional<Edit>>& edits) {
  std::vector<Edit> result;
  for (const std::optional<Edit>& edit : edits) {
    if (!edit) return {};
    result.push_back(*edit);
  }
  return result;
}

Diagnosis errorAt(const Unit& unit, clang::SourceLocation location, std::string rule,
                  std::string message) {
  Diagnosis diagnosis;
  diagnosis.finding.rule = std::move(rule);
  diagnosis.finding.message = std::move(message);
  diagnosis.finding.location = unit.locate(location);
  return diagnosis;
}

}  // namespace drylaunch::analyze

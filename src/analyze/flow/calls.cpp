#include <clang/AST/Attr.h>

#include <algorithm>
#include <utility>

#include "analyze/flow/walker.hpp"

namespace drylaunch::analyze {
namespace {

constexpr std::size_t kDeepestCall = 8;
constexpr std::int64_t kMostPointees = 64;

// `typeid(T) == typeid(float)`, by which templates choose a branch.
std::optional<bool> compareTypes(const clang::CallExpr& call) {
  const auto* const comparison = llvm::dyn_cast<clang::CXXOperatorCallExpr>(&call);
  if (comparison == nullptr || !comparison->isComparisonOp()) return std::nullopt;
  const auto* const left =
      llvm::dyn_cast<clang::CXXTypeidExpr>(call.getArg(0)->IgnoreParenImpCasts());
  const auto* const right =
      llvm::dyn_cast<clang::CXXTypeidExpr>(call.getArg(1)->IgnoreParenImpCasts());
  if (left == nullptr || right == nullptr || !left->isTypeOperand() || !right->isTypeOperand())
    return std::nullopt;
  const bool same = clang::ASTContext::hasSameUnqualifiedType(
      left->getTypeOperandSourceInfo()->getType().getNonReferenceType(),
      right->getTypeOperandSourceInfo()->getType().getNonReferenceType());
  return same == (comparison->getOperator() == clang::OO_EqualEqual);
}

bool isOfStandardLibrary(const clang::FunctionDecl& function) {
  return function.getBuiltinID() != 0 || function.getQualifiedNameAsString().starts_with("std::");
}

}  // namespace

const clang::Expr* bareOf(const clang::Expr* expression) {
  for (const clang::Expr* before = nullptr; std::exchange(before, expression) != expression;) {
    expression = expression->IgnoreImplicit()->IgnoreParenCasts();
    const auto* const construction = llvm::dyn_cast<clang::CXXConstructExpr>(expression);
    if (construction != nullptr && construction->getParenOrBraceRange().isInvalid() &&
        construction->getNumArgs() != 0 &&
        (construction->getNumArgs() == 1 || construction->getArg(1)->isDefaultArgument())) {
      expression = construction->getArg(0);
    }
  }
  return expression;
}

const clang::FunctionDecl* Walker::followable(const clang::FunctionDecl* function) const {
  const clang::FunctionDecl* definition = nullptr;
  if (function == nullptr || !function->hasBody(definition) || definition->isInvalidDecl() ||
      definition->isVariadic() || definition->getBody() == nullptr ||
      activations_.size() >= kDeepestCall) {
    return nullptr;
  }
  const auto* const method = llvm::dyn_cast<clang::CXXMethodDecl>(definition);
  if (method != nullptr && (method->isVirtual() || method->getParent()->isLambda())) return nullptr;
  if (std::ranges::count(activations_, definition, &Activation::function) != 0) return nullptr;
  const bool ofDim3 = method != nullptr && method->getParent()->getNameAsString() == "dim3";
  return ofDim3 || isUsers(context_, definition->getLocation()) ? definition : nullptr;
}

std::vector<Value> Walker::evaluateAll(const Arguments& arguments) {
  std::vector<Value> values;
  values.reserve(arguments.size());
  for (const Expr* const argument : arguments) values.push_back(evaluate(argument));
  return values;
}

Value Walker::evaluateCall(const clang::CallExpr& call, const Value& resultAddress) {
  if (call.containsErrors()) return evaluateOther(call);
  if (const auto* const launch = llvm::dyn_cast<clang::CUDAKernelCallExpr>(&call)) {
    evaluateLaunch(*launch);
    return {};
  }
  const clang::FunctionDecl* const callee = call.getDirectCallee();
  const std::string name = callee != nullptr ? callee->getNameAsString() : "";
  const bool ofLibrary =
      callee != nullptr &&
      (callee->getBuiltinID() != 0 || !isUsers(context_, callee->getFirstDecl()->getLocation()));
  if (const std::optional<Value> rounded =
          ofLibrary ? evaluateRoundingUp(call, name) : std::nullopt)
    return *rounded;

  if (const std::optional<bool> truth = compareTypes(call))
    return numberValue(Number(*truth ? 1 : 0));

  const bool ignored = discarded_ == &call;
  const auto* const method = llvm::dyn_cast_or_null<clang::CXXMethodDecl>(callee);
  Arguments arguments(call.arg_begin(), call.arg_end());
  const Expr* object = nullptr;
  if (const auto* const member = llvm::dyn_cast<clang::CXXMemberCallExpr>(&call)) {
    object = member->getImplicitObjectArgument();
  } else if (method != nullptr && llvm::isa<clang::CXXOperatorCallExpr>(call)) {
    object = arguments.front();
    arguments.erase(arguments.begin());
  } else if (callee == nullptr) {
    evaluate(call.getCallee());
  }
  Value self = evaluate(object);
  const std::vector<Value> values = evaluateAll(arguments);
  if (!state_.reachable) return {};

  if (method != nullptr && object != nullptr) {
    if (method->isTrivial() &&
        (method->isCopyAssignmentOperator() || method->isMoveAssignmentOperator())) {
      noteAccess(Event::Kind::Read, *arguments[0], values[0]);
      noteAccess(Event::Kind::Write, *object, self);
      copyObject(self, values[0], object->getType());
      return self;
    }
    if (std::optional<Value> known = callContainer(call, *method, self, values)) return *known;
    if (std::optional<Value> known = callArray(*method, self, values)) return *known;
  }
  if (const clang::FunctionDecl* const definition = followable(callee)) {
    const Value result = follow(
        *definition, {.call = span(call), .self = self, .resultAddress = resultAddress}, values);
    if (call.isPRValue() && call.getType()->isRecordType()) return resultAddress;
    return result.kind != Value::Kind::Unknown ? result : unknownFor(call);
  }
  if (const std::optional<Value> known =
          ofLibrary && method == nullptr ? evaluateKnown(call, name, values) : std::nullopt)
    return *known;

  const bool isStandard = ofLibrary && isOfStandardLibrary(*callee);
  if (isStandard && method == nullptr && !values.empty())
    noteRangeUse(name, *arguments[0], values[0]);
  const std::size_t event = noteCall(call, name, arguments, values);
  events_[event].isStandard = isStandard;
  events_[event].functionName = span(*call.getCallee()->IgnoreParenImpCasts());
  events_[event].isLibraryFunction = ofLibrary;
  events_[event].resultUsed = !ignored;
  events_[event].self = self;
  if (method != nullptr) events_[event].owner = method->getParent()->getQualifiedNameAsString();
  for (std::size_t index = 0; index < arguments.size(); ++index) {
    const bool declared = callee != nullptr && index < callee->getNumParams();
    passToUnknown(values[index],
                  declared ? callee->getParamDecl(index)->getType() : arguments[index]->getType(),
                  !ofLibrary || method != nullptr);
    // A class or a template may keep the pointer, and give it back where it is not recognised.
    if (callee != nullptr && (method != nullptr || callee->isTemplateInstantiation()) &&
        !(ofLibrary && name.starts_with("cuda")))
      escape({values[index]});
  }
  if (method != nullptr && object != nullptr) {
    passToUnknown(self, method->getThisType(), !ofLibrary);
    // No event shows what it writes, as an assignment of a `half` does.
    if (!method->isConst() && self.object != nullptr && !self.object->onHost()) escape({self});
  }
  if (!ofLibrary) forgetShared(std::nullopt);
  const Value result = unknownFor(call);
  events_[event].result = result;
  if (ofLibrary && !onDevice_) applyAllocator(call, event);
  if (callee != nullptr && (callee->isNoReturn() || name == "__assert_fail" || name == "__trap"))
    state_ = {.store = {}, .reachable = false};
  return call.getType()->isPointerType() ? events_[event].result : result;
}

void Walker::construct(const Value& address, const clang::CXXConstructExpr& construction) {
  const clang::CXXConstructorDecl& constructor = *construction.getConstructor();
  const Arguments arguments(construction.arg_begin(), construction.arg_end());
  const std::vector<Value> values = evaluateAll(arguments);
  if (constructor.isCopyOrMoveConstructor() &&
      (constructor.isTrivial() || construction.isElidable())) {
    noteAccess(Event::Kind::Read, *arguments[0], values[0]);
    return copyObject(address, values[0], construction.getType());
  }
  if (constructor.isTrivial() || constructContainer(address, construction, values)) return;
  const clang::FunctionDecl* const definition =
      construction.getType()->isArrayType() ? nullptr : followable(&constructor);
  if (definition != nullptr) {
    follow(*definition, {.call = span(construction), .self = address, .resultAddress = {}}, values);
    return;
  }
  for (std::size_t index = 0; index < arguments.size(); ++index) {
    passToUnknown(values[index],
                  index < constructor.getNumParams() ? constructor.getParamDecl(index)->getType()
                                                     : arguments[index]->getType(),
                  true);
  }
  if (!arguments.empty()) {
    const std::size_t event =
        noteCall(construction, constructor.getNameAsString(), arguments, values);
    events_[event].isLibraryFunction = !isUsers(context_, constructor.getLocation());
    events_[event].owner = constructor.getParent()->getQualifiedNameAsString();
    events_[event].self = address;
  }
  escape(values);
  if (isUsers(context_, constructor.getLocation())) forgetShared(std::nullopt);
}

// Parameters past the end of `values` are unknown.
Value Walker::follow(const clang::FunctionDecl& function, Activation activation,
                     const std::vector<Value>& values) {
  walks_.reached.insert(&function);
  activation.function = &function;
  const Scope* const around = scope_;
  const llvm::SaveAndRestore outerDepartures(departures_);
  const llvm::SaveAndRestore outerStatement(statement_);
  activations_.push_back(&activation);
  for (unsigned index = 0; index < function.getNumParams(); ++index) {
    bindParameter(*function.getParamDecl(index), index < values.size() ? &values[index] : nullptr);
  }
  if (const auto* const constructor = llvm::dyn_cast<clang::CXXConstructorDecl>(&function))
    runInitialisers(*constructor);
  walk(function.getBody());
  scope_ = around;
  meet(state_, activation.returned.state);
  // A return leaves the cells of its blocks' variables behind.
  for (const auto& [declaration, address] : activation.addresses) {
    if (address.object != nullptr && !declaration->getType()->isReferenceType() &&
        address.object != activation.resultAddress.object) {
      state_.store.forget(address.object);
    }
  }
  endLocals(0);
  activations_.pop_back();
  return activation.result.value_or(Value{});
}

void Walker::bindParameter(const clang::ParmVarDecl& parameter, const Value* value) {
  Activation& activation = *activations_.back();
  const QualType type = parameter.getType();
  const bool known = value != nullptr && value->kind != Value::Kind::Unknown;
  const Value given = known ? *value : unknown(type, parameter.getNameAsString(), value != nullptr);
  if (type->isReferenceType()) {
    activation.addresses[&parameter] = given;
    return;
  }
  const Value address = activation.addresses[&parameter] =
      pointerTo(declare(parameter, Object::Kind::Stack));
  activation.locals.push_back(address.object);
  if (!type->isRecordType()) return store(address, type, given);
  if (known) copyObject(address, given, type);
}

void Walker::runInitialisers(const clang::CXXConstructorDecl& constructor) {
  const Value self = activations_.back()->self;
  for (const clang::CXXCtorInitializer* const initialiser : constructor.inits()) {
    const Expr& value = *initialiser->getInit();
    if (initialiser->isMemberInitializer()) {
      initialise(fieldOf(self, *initialiser->getMember()), initialiser->getMember()->getType(),
                 value);
    } else {
      // What a base class's constructor sets stays unknown.
      initialise(initialiser->isDelegatingInitializer() ? self : Value{}, value.getType(), value);
    }
  }
}

Argument Walker::describe(const Expr& expression, const Value& value) {
  Argument argument;
  argument.value = value;
  if (expression.isDefaultArgument()) return argument;
  const Expr& bare = *bareOf(&expression);
  argument.span = span(expression);
  argument.bare = span(bare);
  argument.type = typeOf(context_, bare.getType());
  argument.passedType = typeOf(context_, expression.getType());
  if (const std::optional<std::int64_t> at = cellOf(value);
      at && (expression.isGLValue() || expression.getType()->isRecordType())) {
    const bool isInteger = expression.getType()->isIntegerType();
    if (const Value* const known = state_.store.find(
            value.object, *at, isInteger ? sizeOf(expression.getType()) : sizeof(void*)))
      argument.held = *known;
  }
  if (expression.isGLValue() && expression.getType()->isPointerType())
    argument.referent = load(value, expression.getType(), nullptr);
  const QualType pointee = bare.getType()->isArrayType()
                               ? context_.getAsArrayType(bare.getType())->getElementType()
                               : bare.getType()->getPointeeType();
  const std::optional<std::int64_t> cell = cellOf(value);
  const std::int64_t size = sizeOf(pointee);
  if (!cell || size == 0 || !pointee->isScalarType() || value.object->kind == Object::Kind::Unknown)
    return argument;
  const std::int64_t end = value.object->bytes.value_or(Number()).constant().value_or(0);
  for (std::int64_t index = 0; index < kMostPointees && *cell + (index + 1) * size <= end;
       ++index) {
    const Value* const known = state_.store.find(value.object, *cell + index * size, size);
    argument.pointees.push_back(known != nullptr ? *known : Value{});
  }
  return argument;
}

std::size_t Walker::noteCall(const Expr& call, std::string function, const Arguments& arguments,
                             const std::vector<Value>& values) {
  Event& event = emit(Event::Kind::Call, span(call));
  event.function = std::move(function);
  for (std::size_t index = 0; index < arguments.size(); ++index)
    event.arguments.push_back(describe(*arguments[index], values[index]));
  return events_.size() - 1;
}

// The callee can use the pointers in the object, change it unless `type` forbids, and perhaps keep
// its address.
void Walker::passToUnknown(const Value& value, QualType type, bool retains) {
  if (value.kind != Value::Kind::Pointer) return;
  const QualType pointee = type->getPointeeType();
  const bool changes =
      !pointee.isNull() && !pointee.isConstQualified() && !value.object->type.isConst;
  escape(changes ? state_.store.forget(value.object) : state_.store.pointersIn(value.object));
  if (retains && changes) escaped_.insert(value.object);
}

}  // namespace drylaunch::analyze

// A loop's body is walked again and again, forgetting each time what it changed, until it changes
// nothing that is still known. Only the events of that last round are kept.
#include <utility>

#include "analyze/flow/walker.hpp"

namespace drylaunch::analyze {
namespace {

const clang::VarDecl* variableNamedBy(const clang::Expr* expression) {
  const auto* const reference =
      llvm::dyn_cast<clang::DeclRefExpr>(expression->IgnoreParenImpCasts());
  return reference != nullptr ? llvm::dyn_cast<clang::VarDecl>(reference->getDecl()) : nullptr;
}

}  // namespace

void Walker::discardEvents(std::size_t kept) {
  for (std::size_t index = kept; index < events_.size(); ++index) {
    const Object* const made = events_[index].result.object;
    if (made != nullptr && made->creation == index) *const_cast<Object*>(made) = {};
  }
  events_.resize(kept);
}

// `for (...; i < bound; i++)`, with `<=`, `!=` or `+= step` too, or down with `>`, `>=` and `--`.
std::optional<Walker::Counter> Walker::findCounter(const LoopParts& loop) {
  if (loop.condition == nullptr || loop.increment == nullptr) return std::nullopt;
  const auto* const comparison =
      llvm::dyn_cast<clang::BinaryOperator>(loop.condition->IgnoreImplicit()->IgnoreParens());
  const auto* const unary = llvm::dyn_cast<clang::UnaryOperator>(loop.increment->IgnoreParens());
  const auto* const compound =
      llvm::dyn_cast<clang::CompoundAssignOperator>(loop.increment->IgnoreParens());
  const clang::VarDecl* variable = nullptr;
  if (unary != nullptr && unary->isIncrementDecrementOp())
    variable = variableNamedBy(unary->getSubExpr());
  if (compound != nullptr && compound->getOpcode() == clang::BO_AddAssign)
    variable = variableNamedBy(compound->getLHS());
  if (comparison == nullptr || variable == nullptr || !variable->getType()->isIntegerType() ||
      variableNamedBy(comparison->getLHS()) != variable ||
      !comparison->getRHS()->getType()->isIntegerType()) {
    return std::nullopt;
  }
  const clang::BinaryOperatorKind relation = comparison->getOpcode();
  const bool descends = unary != nullptr && unary->isDecrementOp();
  const bool ends =
      descends ? relation == clang::BO_GT ||
                     (relation == clang::BO_GE && variable->getType()->isSignedIntegerType())
               : relation == clang::BO_LT || relation == clang::BO_LE ||
                     (relation == clang::BO_NE && unary != nullptr);
  if (!ends) return std::nullopt;

  const Value address = addressOf(*variable);
  const Value first = load(address, variable->getType(), comparison->getLHS());
  if (first.kind != Value::Kind::Number || !cellOf(address)) return std::nullopt;
  const std::size_t kept = events_.size();
  const bool inclusive = relation == clang::BO_LE || relation == clang::BO_GE;
  const Number bound = numberOf(comparison->getRHS());
  Counter counter{.address = address,
                  .type = variable->getType(),
                  .bound = comparison->getRHS(),
                  .inclusive = inclusive,
                  .first = descends ? bound + Number(inclusive ? 0 : 1) : first.number,
                  .limit = descends ? first.number + Number(1) : bound + Number(inclusive ? 1 : 0),
                  .step = compound != nullptr ? compound->getRHS() : nullptr,
                  .descends = descends};
  // So that an unknown step is the same unknown in each round.
  if (counter.step != nullptr) evaluate(counter.step);
  discardEvents(kept);
  return counter;
}

void Walker::walkLoop(const LoopParts& loop) {
  const Scope* const around = scope_;
  const std::size_t departures = departures_;
  const bool once = !loop.testsFirst && !loop.condition->isValueDependent() &&
                    loop.condition->isIntegerConstantExpr(context_) &&
                    loop.condition->EvaluateKnownConstInt(context_) == 0;
  std::optional<Counter> counter = findCounter(loop);
  if (counter && (counter->limit - counter->first).constant().value_or(1) <= 0) return;
  if (counter)
    state_.store.forget(counter->address.object, *cellOf(counter->address), sizeOf(counter->type));

  // Each round but the last forgets something, so this ends.
  for (State entry = state_; entry.reachable;) {
    const std::size_t kept = events_.size();
    departures_ = departures;
    scope_ = around;
    state_ = entry;
    Scope& scope = enterScope({});
    scope.isLoop = !once;
    if (once) scope_ = around;
    Target broken;
    bool counted = true;
    walkRound(loop, counter, scope, broken, counted);
    scope.leftEarly = departures_ != departures;
    departures_ -= broken.jumps;
    scope_ = around;

    const std::size_t known = entry.store.size();
    const Store::Pointers lost =
        state_.reachable && !once ? entry.store.meet(state_.store) : Store::Pointers();
    if (entry.store.size() != known || !counted) {
      discardEvents(kept);
      if (!counted) counter.reset();
      escape(lost);
      if (outOfSteps()) return;
      continue;
    }
    escape(lost);
    // A loop without a condition is only left by a break.
    if (!once)
      state_ = {.store = std::move(entry.store),
                .reachable = loop.condition != nullptr || loop.range != nullptr};
    meet(state_, broken.state);
    break;
  }
  if (departures_ != departures) enterScope({Guard{}});
}

void Walker::walkRound(const LoopParts& loop, const std::optional<Counter>& counter, Scope& scope,
                       Target& broken, bool& counted) {
  Value count;
  if (counter) {
    Atom atom;
    atom.kind = Atom::Kind::LoopCounter;
    atom.name = counter->address.object->name;
    atom.span = span(*counter->bound);
    const Number bound = numberOf(counter->bound);
    atom.left = counter->descends ? bound + Number(counter->inclusive ? 0 : 1) : counter->first;
    atom.right = counter->descends ? counter->limit : bound + Number(counter->inclusive ? 1 : 0);
    atom.bounded = atom.left.equals(counter->first) && atom.right.equals(counter->limit);
    atom.step =
        counter->step != nullptr ? numberOf(counter->step) : Number(counter->descends ? -1 : 1);
    const Number limit = atom.right;
    count = numberValue(Number(std::move(atom)));
    store(counter->address, counter->type, count);
    scope.guards.push_back({.kind = Guard::Kind::Less,
                            .left = count.number,
                            .right = limit,
                            .span = span(*loop.condition)});
  } else if (loop.range != nullptr) {
    bindRangeVariable(*loop.range);
  } else if (loop.testsFirst && loop.condition != nullptr) {
    const Condition condition = test(*loop.condition);
    scope.guards = condition.whenTrue;
    meet(broken.state, state_);
    if (condition.known == false) state_.reachable = false;
  }

  Activation& activation = *activations_.back();
  const llvm::SaveAndRestore outerBroken(activation.broken, &broken);
  Target continued;
  const llvm::SaveAndRestore outerContinued(activation.continued, &continued);
  const Scope* const start = scope_;
  walk(loop.body);
  departures_ -= continued.jumps;
  scope_ = start;
  meet(state_, continued.state);
  if (!state_.reachable) return;
  if (counter) {
    counted = sameValue(load(counter->address, counter->type, nullptr), count);
    store(counter->address, counter->type, {});
    return;
  }
  evaluate(loop.increment);
  if (!loop.testsFirst) test(*loop.condition);
}

void Walker::bindRangeVariable(const clang::CXXForRangeStmt& loop) {
  const clang::VarDecl& variable = *loop.getLoopVariable();
  const Expr* const range = loop.getRangeInit();
  if (range == nullptr || range->containsErrors() || variable.isInvalidDecl()) return;
  const Value whole = addressOf(*llvm::cast<clang::VarDecl>(loop.getRangeStmt()->getSingleDecl()));
  const clang::ArrayType* const array = context_.getAsArrayType(range->getType());
  const QualType element =
      array != nullptr ? array->getElementType() : containedType(range->getType());
  const Value address = pointerTo(newObject(Object::Kind::Unknown));
  activations_.back()->addresses[&variable] =
      variable.getType()->isReferenceType() ? address : temporary(variable.getType());
  if (element.isNull())
    return passToUnknown(whole, context_.getLValueReferenceType(range->getType()), false);

  // Any element may be used, so the event names the first.
  const Value first = array != nullptr ? whole : elementsOf(whole, *range);
  if (first.object == nullptr) return;
  const bool writes = variable.getType()->isReferenceType() &&
                      !variable.getType().getNonReferenceType().isConstQualified();
  escape(writes ? state_.store.forget(first.object) : state_.store.pointersIn(first.object));
  if (writes) return escape({first});
  Event& event = emit(Event::Kind::Read, span(*range));
  event.address = first;
  event.type = typeOf(context_, element);
  event.base = event.span;
}

}  // namespace drylaunch::analyze

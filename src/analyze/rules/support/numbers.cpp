#include "analyze/rules/support/numbers.hpp"

namespace drylaunch::analyze {

const Atom* findAtom(const Number& number, const std::function<bool(const Atom&)>& test) {
  for (const auto& atom : number.atoms()) {
    if (test(*atom)) return atom.get();
    // A thread's index does not depend on what bounds it.
    if (atom->isCounter() && atom->kind != Atom::Kind::LoopCounter) continue;
    for (const Number* inner : {&atom->left, &atom->right})
      if (const Atom* found = findAtom(*inner, test)) return found;
  }
  return nullptr;
}

const Atom* findAtom(const Number& number, Atom::Kind kind) {
  return findAtom(number, [kind](const Atom& atom) { return atom.kind == kind; });
}

bool hasCounter(const Number& number) {
  return findAtom(number, [](const Atom& atom) { return atom.isCounter(); }) != nullptr;
}

const Atom* soleAtom(const Number& number, Atom::Kind kind) {
  if (number.terms().size() != 1) return nullptr;
  const Number::Term& term = number.terms().front();
  const bool isSole =
      term.coefficient == 1 && term.atoms.size() == 1 && term.atoms.front()->kind == kind;
  return isSole ? term.atoms.front().get() : nullptr;
}

const Atom* unitOf(const Number& bytes) {
  const Atom* unit = nullptr;
  for (const Number::Term& term : bytes.terms()) {
    int count = 0;
    for (const auto& atom : term.atoms) {
      if (atom->kind != Atom::Kind::SizeOf) continue;
      if (unit != nullptr && unit->id != atom->id) return nullptr;
      unit = atom.get();
      ++count;
    }
    if (count != 1) return nullptr;
  }
  return unit != nullptr && unit->value.value_or(0) > 0 ? unit : nullptr;
}

const Number* numberOf(const Argument* argument) {
  const bool isNumber = argument != nullptr && argument->value.kind == Value::Kind::Number;
  return isNumber ? &argument->value.number : nullptr;
}

Number sizeOfType(const Type& type) { return Number(static_cast<std::int64_t>(type.size)); }

}  // namespace drylaunch::analyze

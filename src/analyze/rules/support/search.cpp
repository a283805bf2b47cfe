#include "analyze/rules/support/search.hpp"

#include <algorithm>
#include <cstdlib>

namespace drylaunch::analyze {
namespace {

// What cudaMallocPitch rounds a row up to on current devices.
constexpr std::int64_t kPitchGranule = 512;
// Beyond this a sum or a difference of two values could overflow.
constexpr std::int64_t kLargestValue = std::int64_t{1} << 61;

std::size_t positionOf(const std::vector<const Atom*>& atoms, const Atom& atom) {
  return std::ranges::find(atoms, atom.id, &Atom::id) - atoms.begin();
}

bool multiplyInto(std::int64_t& product, std::int64_t factor) {
  return !__builtin_mul_overflow(product, factor, &product) && product < kLargestValue &&
         product > -kLargestValue;
}

}  // namespace

void Variables::add(const Number& number) {
  for (const auto& atom : number.atoms()) {
    if (atom->value || has(*atom)) continue;
    if (atom->kind == Atom::Kind::Unknown || atom->kind == Atom::Kind::SizeOf) {
      unknowns.push_back(atom.get());

      continue;
    }
    add(atom->left);
    add(atom->right);
    add(atom->step);
    if (!atom->isCounter()) continue;
    counters.push_back(atom.get());
    evaluable = evaluable && atom->bounded;
  }
}

bool Variables::has(const Atom& atom) const {
  const auto& atoms = atom.isCounter() ? counters : unknowns;
  return positionOf(atoms, atom) < atoms.size();
}

void Search::require(const Guard& guard) {
  guards_.push_back(&guard);
  variables.add(guard.left);
  variables.add(guard.right);
}

std::optional<std::int64_t> Search::evaluate(const Number& number) const {
  std::int64_t sum = 0;
  for (const Number::Term& term : number.terms()) {
    std::int64_t product = 1;
    if (!multiplyInto(product, term.coefficient)) return std::nullopt;
    for (const auto& atom : term.atoms) {
      const auto value = valueOf(*atom);
      if (!value || !multiplyInto(product, *value)) return std::nullopt;
    }
    sum += product;
    if (std::abs(sum) >= kLargestValue) return std::nullopt;
  }
  return sum;
}

std::optional<std::int64_t> Search::valueOf(const Atom& atom) const {
  if (atom.value) return atom.value;
  if (atom.kind == Atom::Kind::Unknown || atom.kind == Atom::Kind::SizeOf)
    return assumed_.at(positionOf(variables.unknowns, atom));
  if (atom.isCounter()) {
    std::int64_t distance = rounds_.at(positionOf(variables.counters, atom));
    if (atom.kind != Atom::Kind::LoopCounter) return distance;
    const auto step = evaluate(atom.step);
    if (!step || !multiplyInto(distance, *step)) return std::nullopt;
    const auto first = evaluate(*step < 0 ? atom.right : atom.left);
    if (!first) return std::nullopt;
    return *first + distance - (*step < 0 ? 1 : 0);
  }
  const auto left = evaluate(atom.left);
  if (!left || *left < 0) return std::nullopt;
  if (atom.kind == Atom::Kind::Pitch)
    return (*left + kPitchGranule - 1) / kPitchGranule * kPitchGranule;
  const auto right = evaluate(atom.right);
  if (!right || *right <= 0) return std::nullopt;
  return atom.kind == Atom::Kind::Quotient ? *left / *right : *left % *right;
}

std::int64_t Search::roundsOf(const Atom& counter) const {
  const bool isLoop = counter.kind == Atom::Kind::LoopCounter;
  const auto left = evaluate(counter.left);
  const auto right = evaluate(counter.right);
  const std::int64_t step = isLoop ? std::abs(evaluate(counter.step).value_or(0)) : 1;
  if (!left || !right || *right <= *left) return 0;
  return step == 0 || (isLoop && firstRoundOnly) ? 1 : (*right - *left + step - 1) / step;
}

bool Search::holds(const Guard& guard) const {
  const auto left = evaluate(guard.left);
  const auto right = evaluate(guard.right);
  if (!left || !right) return false;
  if (guard.kind == Guard::Kind::Equal) return left == right;
  if (guard.kind == Guard::Kind::NotEqual) return left != right;
  return *left < *right;
}

bool Search::isFeasible() const {
  for (std::size_t index = 0; index < rounds_.size(); ++index)
    if (rounds_[index] >= roundsOf(*variables.counters[index])) return false;
  return std::ranges::all_of(guards_, [this](const Guard* guard) { return holds(*guard); });
}

bool Search::findStart() {
  rounds_.assign(variables.counters.size(), 0);
  enum class Start : std::uint8_t { First, Second, Middle, Last };
  for (const Start start : {Start::First, Start::Second, Start::Middle, Start::Last}) {
    for (std::size_t index = 0; index < rounds_.size(); ++index) {
      const Atom& counter = *variables.counters[index];
      const std::int64_t last = std::max<std::int64_t>(roundsOf(counter) - 1, 0);
      const bool takesSecond = start == Start::Second && counter.kind != Atom::Kind::BlockIndex;
      rounds_[index] = start == Start::Last     ? last
                       : start == Start::Middle ? last / 2
                                                : std::min<std::int64_t>(takesSecond ? 1 : 0, last);
    }
    if (isFeasible()) return true;
  }
  return false;
}

// Bisects towards one end of the counter's range, and never leaves the point worse.
void Search::climb(std::size_t counter, bool upwards, const Number& goal) {
  const auto before = evaluate(goal);
  std::int64_t good = rounds_[counter];
  std::int64_t bad = upwards ? roundsOf(*variables.counters[counter]) : -1;
  for (std::int64_t next = upwards ? bad - 1 : 0; std::abs(bad - good) > 1;
       next = good + (bad - good) / 2) {
    rounds_[counter] = next;
    (isFeasible() && evaluate(goal) >= before ? good : bad) = next;
  }
  rounds_[counter] = good;
}

bool Search::maximize(const Number& goal) {
  if (!findStart()) return false;
  const auto start = evaluate(goal);
  if (!start) return false;

  // The counter with the longest stride goes first, as with the digits of a number.
  std::vector<std::pair<std::int64_t, std::size_t>> strides;
  for (std::size_t index = 0; index < rounds_.size(); ++index) {
    ++rounds_[index];
    strides.emplace_back(evaluate(goal).value_or(*start) - *start, index);
    --rounds_[index];
  }
  std::ranges::sort(strides, std::greater{}, [](const auto& each) { return std::abs(each.first); });
  // One counter's range may depend on another, which a second pass makes up for.
  for (int pass = 0; pass < 2; ++pass)
    for (const auto& [stride, index] : strides) climb(index, stride >= 0, goal);
  return true;
}

std::vector<const Guard*> Search::tightGuards() const {
  std::vector<const Guard*> tight;
  for (const Guard* guard : guards_) {
    if (guard->kind == Guard::Kind::Less && *evaluate(guard->left) + 1 == *evaluate(guard->right))
      tight.push_back(guard);
  }
  return tight;
}

}  // namespace drylaunch::analyze

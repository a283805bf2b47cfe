#include "analyze/rules/support/reach.hpp"

#include <algorithm>

#include "analyze/rules/support/numbers.hpp"
#include "analyze/rules/support/search.hpp"

namespace drylaunch::analyze {
namespace {

// Innermost first, through the launch into the host's.
std::vector<const Scope*> scopesAround(const Step& step) {
  std::vector<const Scope*> scopes;
  for (const Event* event : {step.event, step.launch}) {
    for (const Scope* scope = event != nullptr ? event->scope : nullptr; scope != nullptr;
         scope = scope->parent)
      if (std::ranges::find(scopes, scope) == scopes.end()) scopes.push_back(scope);
  }
  return scopes;
}

bool isInKernel(const Step& step, const Scope& scope) {
  return step.onDevice && (step.launch == nullptr || !scope.encloses(*step.launch->scope));
}

Variables variablesOf(const Guard& guard) {
  Variables variables;
  variables.add(guard.left);
  variables.add(guard.right);
  variables.evaluable = variables.evaluable && guard.kind != Guard::Kind::Opaque;
  return variables;
}

// How many of the scopes lie where the counters count. Conditions further out cannot limit them.
std::size_t countingDepth(const Step& step, const std::vector<const Scope*>& scopes,
                          const Variables& variables) {
  std::size_t depth = 0;
  for (const Atom* counter : variables.counters) {
    const auto counts = [&](const Scope* scope) {
      if (counter->kind != Atom::Kind::LoopCounter) return isInKernel(step, *scope);
      return scope->isLoop && std::ranges::any_of(scope->guards, [&](const Guard& guard) {
               return variablesOf(guard).has(*counter);
             });
    };
    const auto outermost = std::find_if(scopes.rbegin(), scopes.rend(), counts);
    const bool isLost = outermost == scopes.rend() && counter->kind == Atom::Kind::LoopCounter;
    depth = std::max<std::size_t>(depth, isLost ? scopes.size() : scopes.rend() - outermost);
  }
  return depth;
}

std::optional<Search> prepareSearch(const Step& step, const Number& start, const Number& length,
                                    const Number& capacity) {
  Variables sizes;
  sizes.add(capacity);
  Search search;
  search.variables = sizes;
  search.variables.add(start);
  search.variables.add(length);
  // Nothing is known of how another unknown compares with those in the size.
  const auto isDecided = [&](const Variables& variables) {
    return variables.evaluable && std::ranges::all_of(variables.unknowns, [&](const Atom* atom) {
             return sizes.has(*atom);
           });
  };
  if (!isDecided(search.variables)) return std::nullopt;

  const std::vector<const Scope*> scopes = scopesAround(step);
  const std::size_t depth = countingDepth(step, scopes, search.variables);
  for (std::size_t index = 0; index < scopes.size(); ++index) {
    search.firstRoundOnly = search.firstRoundOnly || (index < depth && scopes[index]->leftEarly);
    for (const Guard& guard : scopes[index]->guards) {
      if (isDecided(variablesOf(guard))) {
        search.require(guard);
      } else if (index < depth) {
        return std::nullopt;
      }
    }
  }
  return search;
}

struct Sample {
  std::vector<std::int64_t> values;
  bool isRound = false;
};

std::vector<Sample> samplesFor(std::size_t unknowns) {
  if (unknowns == 0) return {Sample{}};
  constexpr std::int64_t kRound = std::int64_t{15} * 1024;
  std::vector<Sample> samples(4);
  for (std::size_t index = 0; index < unknowns; ++index) {
    const auto rank = static_cast<std::int64_t>(index);
    samples[0].values.push_back(1009 + 210 * rank);
    samples[1].values.push_back(1009 + 210 * (static_cast<std::int64_t>(unknowns) - rank));
    samples[2].values.push_back(37 + 6 * rank);
    samples[3].values.push_back(3);
    Sample round{std::vector<std::int64_t>(unknowns, kRound), true};
    round.values[index] *= kRound;
    samples.push_back(std::move(round));
  }
  return samples;
}

std::optional<Reach> reachIn(Search& search, const Sample& sample, const Number& start,
                             const Number& length, const Number& capacity) {
  search.assume(sample.values);
  const Number end = start + length;
  Reach reach;
  reach.isExample = !sample.values.empty();
  if (!search.maximize(Number(0) - start)) return std::nullopt;
  const auto begin = search.evaluate(start);
  if (!search.maximize(end - capacity)) return std::nullopt;
  const auto furthest = search.evaluate(end);
  const auto room = search.evaluate(capacity);
  if (!begin || !furthest || !room || *room < 0 || search.evaluate(length).value_or(0) <= 0)
    return std::nullopt;
  reach.begin = *begin;
  reach.end = *furthest;
  reach.capacity = *room;
  reach.limits = search.tightGuards();
  return reach;
}

}  // namespace

std::optional<Reach> findReach(const Step& step, const Number& start, const Number& length,
                               const Number& capacity) {
  auto search = prepareSearch(step, start, length, capacity);
  if (!search) return std::nullopt;
  return reachIn(*search, samplesFor(search->variables.unknowns.size()).front(), start, length,
                 capacity);
}

std::optional<Reach> findOverrun(const Step& step, const Number& start, const Number& length,
                                 const Number& capacity) {
  auto search = prepareSearch(step, start, length, capacity);
  if (!search) return std::nullopt;
  std::optional<Reach> first;
  for (const Sample& sample : samplesFor(search->variables.unknowns.size())) {
    const auto reach = reachIn(*search, sample, start, length, capacity);
    if (!reach) continue;
    if (reach->begin < 0 || reach->end > reach->capacity) {
      if (!first) first = reach;
    } else if (sample.isRound && first) {
      first->onlyIfUneven = true;
    } else {
      return std::nullopt;
    }
  }
  return first;
}

bool isReached(const Step& step) {
  Search search;
  search.firstRoundOnly = true;
  for (const Scope* scope : scopesAround(step)) {
    for (const Guard& guard : scope->guards) {
      const Variables variables = variablesOf(guard);
      // A counter's bound is taken to leave room for it. Any other unknown may be a switch.
      const bool isBound = guard.kind == Guard::Kind::Less &&
                           (scope->isLoop ? !variables.counters.empty() : hasCounter(guard.left));
      if (variables.evaluable && (variables.unknowns.empty() || isBound)) {
        search.require(guard);
      } else if (isInKernel(step, *scope)) {
        return false;
      }
    }
  }
  search.assume(samplesFor(search.variables.unknowns.size()).front().values);
  return search.maximize(Number(0));
}

}  // namespace drylaunch::analyze

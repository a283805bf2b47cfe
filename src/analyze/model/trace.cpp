#include "analyze/model/trace.hpp"

namespace drylaunch::analyze {

bool Scope::encloses(const Scope& inner) const {
  const Scope* scope = &inner;
  while (scope != nullptr && scope != this) scope = scope->parent;
  return scope == this;
}

std::vector<Guard> Scope::allGuards() const {
  std::vector<Guard> all;
  for (const Scope* scope = this; scope != nullptr; scope = scope->parent) {
    all.insert(all.begin(), scope->guards.begin(), scope->guards.end());
  }
  return all;
}

}  // namespace drylaunch::analyze

// Clang still declares the warp functions without a mask, which nvcc no longer compiles.
#include <algorithm>

#include "analyze/frontend/tree_rules.hpp"
#include "findings/known_names.hpp"

namespace drylaunch::analyze {

void checkRemovedIntrinsics(const Unit& unit, Analysis& analysis) {
  for (const CallSite& call : unit.calls) {
    const std::string advice = call.name.starts_with("__") ? adviceOnRemoved(call.name) : "";
    if (advice.empty() || std::ranges::any_of(call.candidates, [&](const auto* candidate) {
          return unit.isUsers(candidate->getLocation());
        })) {
      continue;
    }
    Diagnosis diagnosis = errorAt(unit, call.callee->getBeginLoc(), {}, {});
    explainRemoved(call.name, advice, diagnosis.finding);
    analysis.compileErrors.push_back(std::move(diagnosis));
    return;  // the advice is the same for all
  }
}

}  // namespace drylaunch::analyze

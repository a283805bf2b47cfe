#include <fmt/core.h>

#include "analyze/frontend/tree_rules.hpp"

namespace drylaunch::analyze {

void checkBlockSizes(const Unit& unit, Analysis& analysis) {
  for (const CallSite& call : unit.calls) {
    const auto* launch = llvm::dyn_cast<clang::CUDAKernelCallExpr>(call.expression);
    if (launch == nullptr) continue;
    const clang::CallExpr& configuration = *launch->getConfig();
    // In a template the default has not been filled in yet.
    if (configuration.getNumArgs() == 0 ||
        (configuration.getNumArgs() > 1 && !configuration.getArg(1)->isDefaultArgument())) {
      continue;
    }
    const std::string size = unit.textOf(configuration.getArg(0)->getSourceRange());
    Diagnosis diagnosis = errorAt(unit, call.callee->getBeginLoc(), "launch/missing-block-size",
                                  fmt::format("the launch of `{}` gives no block size", call.name));
    Finding& finding = diagnosis.finding;
    finding.severity = Severity::Warning;
    finding.label = "each block gets one thread, so `threadIdx.x` is always 0";
    finding.help = {
        fmt::format("the one value counts blocks; write `<<<1, {0}>>>` if it is to count threads, "
                    "or else `<<<{0}, 1>>>`",
                    size)};
    analysis.diagnoses.push_back(std::move(diagnosis));
  }
}

}  // namespace drylaunch::analyze

#pragma once

#include <memory>
#include <vector>

#include "analyze/model/trace.hpp"

namespace clang {
class ASTContext;
}

namespace drylaunch::analyze {

// Traces `main`, then each function in the user's files that no earlier trace reached, template
// instances included. CUDA must have been parsed as the host sees it. Code with errors is passed
// over.
[[nodiscard]] std::vector<std::unique_ptr<Trace>> traceFunctions(clang::ASTContext& context);

}  // namespace drylaunch::analyze

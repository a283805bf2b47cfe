// `drylaunch check`.
#pragma once

#include "cli/command_line.hpp"
#include "report/outcome.hpp"

namespace drylaunch::cli {

// A diff goes to standard output. Whatever goes wrong is told in the outcome.
[[nodiscard]] report::Outcome checkSources(const CheckRequest& request);

}  // namespace drylaunch::cli

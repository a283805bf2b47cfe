// `drylaunch run`.
#pragma once

#include "cli/command_line.hpp"
#include "report/outcome.hpp"

namespace drylaunch::cli {

// Builds and runs the program. Whatever goes wrong is told in the outcome.
[[nodiscard]] report::Outcome run(const RunRequest& request);

// Writes the report files and the text on standard error, and returns the exit status.
[[nodiscard]] int deliver(report::Outcome outcome, const RunRequest& request);

}  // namespace drylaunch::cli

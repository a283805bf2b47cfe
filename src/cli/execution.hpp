// Runs the checked program and gathers what its processes report.
#pragma once

#include <string>

#include "cli/command_line.hpp"
#include "report/outcome.hpp"
#include "toolchain/supervisor.hpp"

namespace drylaunch::cli {

// However the program ends, `outcome` gets its findings so far, and none of its processes is left.
void execute(const std::string& executable, const RunRequest& request,
             toolchain::Supervisor& supervisor, const toolchain::fs::path& scratch,
             report::Outcome& outcome);

}  // namespace drylaunch::cli

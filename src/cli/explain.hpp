// `drylaunch explain`.
#pragma once

#include <string>

namespace drylaunch::cli {

// Prints what is known about `subject`, and returns the exit status. It is a rule, which may be
// named without its family or as a finding's heading shows it; a family or nothing, for a list; a
// file of output, or "-" for standard input; or else the output itself. Throws toolchain::Refusal.
[[nodiscard]] int explainSubject(const std::string& subject);

}  // namespace drylaunch::cli

#pragma once

#include <string>

namespace drylaunch::cli {

// The page of a rule, which may be named without its family or as a finding's heading shows it.
// For a family, or for no name, a list of rules. Throws toolchain::Refusal.
[[nodiscard]] std::string explanationOf(std::string name);

}  // namespace drylaunch::cli

// The report that programs read. docs/usage.md lists its fields.
#pragma once

#include <string>

#include "report/outcome.hpp"

namespace drylaunch::report {

[[nodiscard]] std::string outcomeJson(const Outcome& outcome, bool strict);

}  // namespace drylaunch::report

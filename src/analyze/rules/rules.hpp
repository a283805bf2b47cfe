// The rules that read traces.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "analyze/model/trace.hpp"
#include "findings/fix.hpp"

namespace drylaunch::analyze {

// For the traces of one file. Gives one diagnosis for each mistake.
[[nodiscard]] std::vector<Diagnosis> applyRules(std::span<const std::unique_ptr<Trace>> traces);

}  // namespace drylaunch::analyze

// Turns source files into a program that runs on drylaunch's runtime.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "findings/finding.hpp"
#include "toolchain/cache.hpp"
#include "toolchain/options.hpp"
#include "toolchain/supervisor.hpp"

namespace drylaunch::toolchain {

// Without an executable, there is an error among the findings or something is incomplete.
struct BuildResult {
  std::optional<fs::path> executable;
  std::vector<Finding> findings;
  std::vector<Incomplete> incomplete;
};

struct Workshop {
  Supervisor& supervisor;
  const Cache& cache;
  fs::path scratch;                                  // receives the executable
  std::function<void(const std::string&)> announce;  // is told what takes time
};

// Where a scratch folder should go: beside the cache, since /tmp often forbids execution.
[[nodiscard]] fs::path scratchParent(const Cache& cache);

// Throws Refusal and Interrupted.
[[nodiscard]] BuildResult build(const BuildOptions& options, const Workshop& workshop);

}  // namespace drylaunch::toolchain

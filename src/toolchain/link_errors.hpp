// Turns the linker's output into findings.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "findings/finding.hpp"
#include "toolchain/source_index.hpp"

namespace drylaunch::toolchain {

struct LinkErrors {
  std::vector<Finding> findings;
  // Functions that NVIDIA's libraries have and drylaunch's lack: no fault of the user's.
  std::vector<Incomplete> unsupported;
};

[[nodiscard]] LinkErrors linkErrors(std::string_view log, SourceIndex& sources);

// `signature` is demangled; `use` is a place that needs it.
[[nodiscard]] Finding undefinedReference(const std::string& signature, const Location& use,
                                         SourceIndex& sources);

[[nodiscard]] Finding multipleDefinition(const std::string& signature, const Location& second,
                                         const Location& first);

}  // namespace drylaunch::toolchain

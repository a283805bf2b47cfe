// Parses the statements of one function.
#pragma once

#include <cstddef>

#include "ptx/debug_info.hpp"
#include "ptx/module.hpp"
#include "ptx/outline.hpp"

namespace drylaunch::ptx {

// The body of `outline.functions[function]`, with its source positions and variables.
[[nodiscard]] Body parseBody(const Outline& outline, std::size_t function, DebugInfo& debugInfo);

}  // namespace drylaunch::ptx

#pragma once

#include <string>

namespace drylaunch::analyze {

// Editors that do not know CUDA write `kernel << <1, 1 >> > ()`, which nvcc takes and Clang does
// not. Returns the text with those blanks moved aside; all other characters keep their offsets.
[[nodiscard]] std::string withJoinedLaunchBrackets(std::string text);

}  // namespace drylaunch::analyze

// Random kernels with divergent control flow and calls, and their results, which are worked out one
// thread at a time.
#pragma once

#include <string>
#include <vector>

#include "device.hpp"
#include "statements.hpp"

namespace drylaunch::engine::test {

// Its arguments: undefined memory for `output`, and a word for each thread.
struct StructuredKernel {
  Shape shape;
  std::string text;
  std::vector<Value> output;  // word by word
  bool usesUndefined = false;
};

// For each thread: the narrow variables, the wide ones, and the two arrays.
inline constexpr unsigned kOutputWords = 3 * kVariables + 2 * kArrayBytes / 4;

[[nodiscard]] StructuredKernel generateStructuredKernel(unsigned seed);

}  // namespace drylaunch::engine::test

// Finds statuses that a program has printed as bare numbers.
#pragma once

#include <vector>

#include "explain/pasted_text.hpp"

namespace drylaunch::explain {

struct StatusNumber {
  int number = 0;
  std::size_t offset = 0;  // in the text
};

// Whether CUDA, OpenCL or a GPU is mentioned.
[[nodiscard]] bool isAboutGpus(std::string_view text);

// A number counts if it follows a word such as "error" or "returned", and its line is about CUDA;
// for a negative one, the text must be about OpenCL. It also counts if there is nothing else.
[[nodiscard]] std::vector<StatusNumber> statusNumbersIn(const PastedText& pasted);

}  // namespace drylaunch::explain

// Changes to the source that mend a finding.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "findings/finding.hpp"

namespace drylaunch {

// Replaces `length` bytes of a file, from `offset` on.
struct Edit {
  std::string file;
  std::uint32_t offset = 0;
  std::uint32_t length = 0;
  std::string replacement;
};

// What reading the source found.
struct Diagnosis {
  Finding finding;
  // Applied all together or not at all. Empty unless there is exactly one right answer.
  std::vector<Edit> fix;
};

}  // namespace drylaunch

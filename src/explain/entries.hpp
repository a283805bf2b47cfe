// What is known about error messages, embedded at build time from patterns/*.txt.
// docs/explain.md describes their format.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace drylaunch::explain {

using Patterns = std::vector<std::string_view>;

struct Condition {
  std::string_view capture;
  Patterns holds;  // any of these
};

// CUDA's are positive, OpenCL's negative.
struct Status {
  int number = 0;
  Patterns names;
  std::optional<int> formerNumber;  // before CUDA 10.1
};

struct Entry {
  std::string title;
  Patterns says;
  Patterns saysOfGpu;          // everyday phrases, which count only in a text about GPUs
  std::vector<Patterns> with;  // one of each must be somewhere in the text
  Patterns without;
  std::vector<Condition> where;
  std::optional<Status> status;
  Patterns groups;
  Patterns hides;     // groups that merely follow from this one
  bool weak = false;  // shown only if nothing else is
  std::string cause;
  std::string mend;
  std::string_view rule;
};

// The more specific come first. Throws std::logic_error if the data is malformed.
[[nodiscard]] const std::vector<Entry>& allEntries();

}  // namespace drylaunch::explain

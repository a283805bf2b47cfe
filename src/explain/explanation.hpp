// Says what pasted output means, and what to do about it.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "explain/entries.hpp"
#include "explain/pasted_text.hpp"

namespace drylaunch::explain {

struct Explanation {
  const Entry* entry = nullptr;
  Match match;       // the first
  std::string line;  // that it is on
  bool byFormerNumber = false;
};

// In the order of the text. Empty if nothing in it is known.
[[nodiscard]] std::vector<Explanation> explanationsFor(std::string_view output);

// Of many, the first few are given in full and the rest by their titles.
[[nodiscard]] std::string explanationsText(const std::vector<Explanation>& explanations);

}  // namespace drylaunch::explain

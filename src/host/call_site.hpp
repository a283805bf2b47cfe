// Where in the user's host code something happened.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "findings/finding.hpp"

namespace drylaunch::host {

// A captured call stack. Capturing is cheap enough for every API call; the rest reads debug
// information, and is for findings.
class CallSite {
 public:
  [[nodiscard]] static CallSite capture();

  // The innermost line in the user's files, passing over the toolkit's headers, nvcc's launch stubs
  // and drylaunch itself.
  [[nodiscard]] Location location() const;
  // The user's frames from there outwards; empty if there is only one.
  [[nodiscard]] std::vector<CallFrame> chain() const;
  // Argument `index` of the call to `function` at location(), as the user wrote it. Empty if the
  // source is not at hand.
  [[nodiscard]] std::string argumentText(const std::string& function, unsigned index) const;
};

}  // namespace drylaunch::host

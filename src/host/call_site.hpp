// Where in the user's host code something happened.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "findings/finding.hpp"

namespace drylaunch::host {

// An address within an instruction; for a caller's frame, within the call.
using ProgramCounter = std::uintptr_t;

// A captured call stack. Capturing is cheap enough for every API call; the rest reads debug
// information, and is for findings. Equal stacks are stored once, so this is one pointer to copy,
// and it is valid for ever.
class CallSite {
 public:
  // Nowhere.
  CallSite() = default;
  [[nodiscard]] static CallSite capture();
  // Innermost first.
  [[nodiscard]] static CallSite of(std::span<const ProgramCounter> stack);

  // The innermost line in the user's files, passing over the toolkit's headers, nvcc's launch stubs
  // and drylaunch itself.
  [[nodiscard]] Location location() const;
  // The user's frames from there outwards; empty if there is only one.
  [[nodiscard]] std::vector<CallFrame> chain() const;
  // Argument `index` of the call to `function` at location(), as the user wrote it. Empty if the
  // source is not at hand.
  [[nodiscard]] std::string argumentText(const std::string& function, unsigned index) const;

  [[nodiscard]] std::span<const ProgramCounter> stack() const {
    return stack_ != nullptr ? std::span(*stack_) : std::span<const ProgramCounter>();
  }
  friend bool operator==(const CallSite&, const CallSite&) = default;

 private:
  const std::vector<ProgramCounter>* stack_ = nullptr;
};

}  // namespace drylaunch::host

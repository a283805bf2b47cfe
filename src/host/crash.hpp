// The ways in which a program ends early.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "findings/finding.hpp"
#include "host/call_site.hpp"

namespace drylaunch::host {

// From now on a fatal signal becomes a finding first, unless the program handles it itself.
void explainCrashes();

// What the program has printed so far would be lost with it.
void flushProgramOutput();
// Ends the process after an error that is already reported, and makes the verdict incomplete.
[[noreturn]] void stopProgram(std::string reason);

// For an access where the host has no memory. The address is unknown if no pointer could have it.
[[nodiscard]] Finding wildAccess(std::optional<std::uintptr_t> address, bool writes, CallSite site);

struct Fault {
  int signal = 0;
  int code = 0;
  std::optional<std::uintptr_t> address;
  bool writes = false;
  bool overflowsStack = false;
  bool jumped = false;  // to `address`, where there is no code
  CallSite site;
};
[[nodiscard]] Finding explain(const Fault& fault);

}  // namespace drylaunch::host

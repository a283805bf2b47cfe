// What the findings about host code share.
#pragma once

#include <cstdint>
#include <string>

#include "findings/finding.hpp"
#include "host/call_site.hpp"
#include "host/host_memory.hpp"
#include "memory/allocation.hpp"

namespace drylaunch::host {

// An error at the user's line, with its call chain.
[[nodiscard]] Finding findingAt(CallSite site, std::string rule, std::string message);
// Notes without a place are left out.
void addNote(Finding& finding, Related note);
void report(Finding finding);
// Whether host code at this place already has a finding, which a crash there merely follows from.
[[nodiscard]] bool hasFindingAt(const Location& location);

// True only the first time for each pair, so that a loop pays for one finding.
[[nodiscard]] bool isFirstTime(std::uintptr_t what, std::uintptr_t where);

// The runtime's memory, in the terms of the host's own.
[[nodiscard]] HostObject asHostObject(const memory::Allocation& allocation);
// Tells one object from others in the keys of findings, in every process alike.
[[nodiscard]] std::string keyOf(const HostObject& object);
// "element 12 of 12 (bytes 48..52 of 48)".
[[nodiscard]] std::string extentText(const HostObject& object, std::uintptr_t address,
                                     std::uint64_t bytes);

}  // namespace drylaunch::host

// What the findings about host code share.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "findings/finding.hpp"
#include "host/call_site.hpp"
#include "host/host_memory.hpp"
#include "memory/allocation.hpp"

namespace drylaunch::host {

// An error at the user's line, with its call chain.
[[nodiscard]] Finding findingAt(CallSite site, std::string rule, std::string message);
// Moves the carets to `name`, if the line has it just once.
void pointAt(Finding& finding, std::string_view name);
// Notes without a place are left out.
void addNote(Finding& finding, Related note);
void report(Finding finding);
// Whether host code at this place already has a finding, which a crash there merely follows from.
[[nodiscard]] bool hasFindingAt(const Location& location);

// True only the first time for each, so that a loop pays for one finding.
[[nodiscard]] bool isFirstTime(ProgramCounter counter);
[[nodiscard]] bool isFirstTime(CallSite site);
[[nodiscard]] bool isFirstTime(memory::OriginId origin);

// The runtime's memory, in the terms of the host's own.
[[nodiscard]] HostObject asHostObject(const memory::Allocation& allocation);
// Tells one object from others in the keys of findings, in every process alike.
[[nodiscard]] std::string keyOf(const HostObject& object);
// "element 12 of 12 (bytes 48..52 of 48)".
[[nodiscard]] std::string extentText(const HostObject& object, std::uintptr_t address,
                                     std::uint64_t bytes);

}  // namespace drylaunch::host

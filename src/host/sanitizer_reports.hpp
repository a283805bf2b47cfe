#pragma once

namespace drylaunch::host {

// What AddressSanitizer finds by itself, in its allocator and in C library functions, becomes
// findings, and its own text is kept off the terminal.
void takeOverSanitizerReports();

}  // namespace drylaunch::host

// How rules speak of objects, sizes and launches.
#pragma once

#include <string>

#include "analyze/rules/support/review.hpp"

namespace drylaunch::analyze {

// "`name`", or where it comes from if it has none.
[[nodiscard]] std::string nameOf(const Object& object);
// The source in backticks, on one line.
[[nodiscard]] std::string quote(const Span& span);
// "1,024" or "`n + 1`".
[[nodiscard]] std::string numberPhrase(const Number& number);
// "1,024 bytes" or "`n * sizeof(int)` bytes".
[[nodiscard]] std::string bytesPhrase(const Number& bytes);
// "<<<4, (16,16,1)>>>".
[[nodiscard]] std::string configurationOf(const Launch& launch);
// "kernel `fill` writes" or "host code reads".
[[nodiscard]] std::string actionOf(const Step& step);

}  // namespace drylaunch::analyze

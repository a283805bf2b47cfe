// Reads what nvcc's front end and gcc print.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "findings/finding.hpp"

namespace drylaunch::toolchain {

struct Diagnostic {
  Location location;  // nvcc gives no column, but `excerpt` and `caret`
  bool isError = false;
  std::string code;  // of a warning: "20091" or "-Wformat="
  std::string message;
  std::vector<std::string> continuation;
  // The line as nvcc echoes it, after preprocessing, and the offset that it points at.
  std::string excerpt;
  std::size_t caret = std::string::npos;
  std::vector<Location> context;  // instantiations and inclusions that led here, innermost first
  std::vector<Related> notes;
};

[[nodiscard]] std::vector<Diagnostic> parseDiagnostics(std::string_view log);

// The texts between the compilers' quotation marks, in order.
[[nodiscard]] std::vector<std::string> quotedIn(std::string_view message);

// The message with backquotes for those marks, and with symbols demangled.
[[nodiscard]] std::string inOurManner(std::string_view message);

// Reads "FILE:LINE" or "FILE:LINE:COLUMN". Unknown if the text has neither form.
[[nodiscard]] Location parsePlace(std::string_view text);

[[nodiscard]] inline bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

}  // namespace drylaunch::toolchain

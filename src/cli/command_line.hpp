// What the user has asked for.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "findings/channel.hpp"
#include "toolchain/options.hpp"

namespace drylaunch::cli {

struct RunRequest {
  toolchain::BuildOptions build;  // has no sources when `program` is given
  std::string program;
  std::vector<std::string> arguments;
  RunSettings settings;
  double timeoutSeconds = 0;  // 0: none
  std::vector<std::string> reports;
  bool strict = false;
  bool verbose = false;
};

struct Request {
  enum class Kind { Print, Explain, Run, Refuse };
  Kind kind = Kind::Refuse;
  std::string text;  // what to print, the rule to explain, or the reason to refuse
  RunRequest run;    // when refused, it still has the reports that can be written
};

// `words` leaves out the name of the executable.
[[nodiscard]] Request parseCommandLine(std::span<const std::string> words);

}  // namespace drylaunch::cli

// The classic mistakes behind compiler messages. Each recogniser gets a finding that repeats the
// compiler's words, and rewrites it if it knows better.
#pragma once

#include <string>

#include "toolchain/diagnostics.hpp"
#include "toolchain/source_index.hpp"

namespace drylaunch::toolchain {

struct Clue {
  const Diagnostic& diagnostic;
  SourceIndex& sources;
  std::vector<std::string> quoted;  // the names in the message
  std::string nameAtCaret;

  [[nodiscard]] bool says(std::string_view words) const {
    return contains(diagnostic.message, words);
  }
};

// Functions and variables used on the wrong side, and launches of what is no kernel.
bool recogniseQualifierMistake(const Clue& clue, Finding& finding);
// Arguments that do not fit a kernel or function.
bool recogniseArgumentMistake(const Clue& clue, Finding& finding);
// Headers and names that are missing, or that CUDA no longer has.
bool recogniseMissingThing(const Clue& clue, Finding& finding);

// The header that the diagnostic says is missing, or empty.
[[nodiscard]] std::string missingHeader(const Diagnostic& diagnostic);

}  // namespace drylaunch::toolchain

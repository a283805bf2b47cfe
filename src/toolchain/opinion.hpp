// What the user's own compiler makes of a file. No object is made, and nothing is linked.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "findings/finding.hpp"
#include "toolchain/compilers.hpp"
#include "toolchain/options.hpp"
#include "toolchain/workshop.hpp"

namespace drylaunch::toolchain {

enum class Verdict : std::uint8_t { NotAsked, Accepted, Rejected };

struct Opinion {
  Verdict verdict = Verdict::NotAsked;
  std::vector<Finding> findings;
  std::vector<Incomplete> incomplete;  // why the compiler could not tell
};

// Takes the opinion from the cache, or adds a job that fills it in.
void requestOpinion(const Compilers& compilers, const std::string& source, BuildOptions options,
                    Workshop& workshop, Opinion& opinion);

}  // namespace drylaunch::toolchain

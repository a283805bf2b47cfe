// Applies fixes in rounds, since two may overlap and one may uncover the next mistake.
#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "check/survey.hpp"

namespace drylaunch::check {

class Mender {
 public:
  // `fixed` learns of each fix as soon as it is made. No file outside `within` is changed.
  Mender(const Tools& tools, std::vector<CountedFinding>& fixed, std::string within = "/");

  // Returns what is found once nothing changes any more.
  [[nodiscard]] Survey mend(const std::vector<Target>& targets);

  // All the changes, as a unified diff.
  [[nodiscard]] std::string diff() const;

 private:
  // Returns whether a file has changed.
  bool applyRound(Survey& found, std::int64_t readAt);

  const Tools& tools_;
  std::vector<CountedFinding>& fixed_;
  std::string within_;
  std::map<std::string, std::string> originals_;
  std::set<std::string> applied_;
};

// The diff that mending would give. It works on copies of `files`.
[[nodiscard]] std::string previewFixes(std::vector<Target> targets,
                                       const std::set<std::string>& files, const Tools& tools);

}  // namespace drylaunch::check

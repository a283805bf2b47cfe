// Makes one finding of what the analyzer, the compiler and the run say about one bug.
#pragma once

#include <vector>

#include "findings/analysis_format.hpp"
#include "findings/channel_reader.hpp"
#include "toolchain/opinion.hpp"

namespace drylaunch::check {

struct Reconciled {
  std::vector<CountedFinding> findings;
  std::vector<Incomplete> incomplete;
};

// The user's compiler decides what compiles, and the analyzer adds causes and fixes. The findings
// of the compiler's that go into the result are taken out of `compilers`.
[[nodiscard]] Reconciled reconcile(const Analysis& analysis, toolchain::Verdict verdict,
                                   std::vector<Finding>& compilers);

// Adds findings from the source. A header's mistake is met by each file that includes it, but it
// is still there only once.
void addOnce(std::vector<CountedFinding>& findings, std::vector<CountedFinding> arrivals);

void sortByPlace(std::vector<CountedFinding>& findings);

// Folds each finding from the source into the run's finding about the same bug, if there is one.
[[nodiscard]] std::vector<CountedFinding> withEvidence(std::vector<CountedFinding> fromSource,
                                                       std::vector<CountedFinding> fromRun);

}  // namespace drylaunch::check

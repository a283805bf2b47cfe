#include "report/outcome.hpp"

#include <gtest/gtest.h>

#include <csignal>

#include "report/text.hpp"

namespace drylaunch::report {
namespace {

CountedFinding keyed(const std::string& key, const std::string& message,
                     Severity severity = Severity::Error, bool provisional = false) {
  Finding finding;
  finding.key = key;
  finding.message = message;
  finding.severity = severity;
  finding.provisional = provisional;
  return {finding};
}

Outcome finishedRun(int status = 0) {
  Outcome outcome;
  outcome.program = {.exitStatus = status};
  outcome.hostWatched = true;
  outcome.launches = 1;
  outcome.threads = 1024;
  return outcome;
}

TEST(Folding, KeepsTheFirstOfEqualKeysAndCountsTheRest) {
  Outcome outcome;
  outcome.addFindings({keyed("a", "first"), keyed("b", "other"), keyed("a", "second")});
  ASSERT_EQ(outcome.findings.size(), 2);
  EXPECT_EQ(outcome.findings[0].finding.message, "first");
  EXPECT_EQ(outcome.findings[0].occurrences, 2);
}

TEST(Folding, ReplacesProvisionalFindingsButNeverWithThem) {
  Outcome outcome;
  outcome.addFindings({keyed("a", "early", Severity::Error, true),
                       keyed("a", "later", Severity::Error, true), keyed("a", "final"),
                       keyed("a", "next launch", Severity::Error, true)});
  EXPECT_EQ(outcome.findings.at(0).finding.message, "final");
  EXPECT_EQ(outcome.findings.at(0).occurrences, 1);
}

TEST(Folding, ANoteDoesNotHideAnError) {
  Outcome outcome;
  outcome.addFindings({keyed("a", "mild", Severity::Note), keyed("a", "grave")});
  EXPECT_EQ(outcome.findings.at(0).finding.message, "grave");
}

TEST(ExitStatus, RanksErrorsThenGapsThenTheProgram) {
  Outcome outcome = finishedRun(7);
  outcome.addFindings({keyed("note", "", Severity::Note)});
  EXPECT_EQ(outcome.exitStatus(true), 7);
  outcome.addFindings({keyed("warning", "", Severity::Warning)});
  EXPECT_EQ(outcome.exitStatus(false), 7);
  EXPECT_EQ(outcome.exitStatus(true), 1);
  EXPECT_TRUE(outcome.complete());
  outcome.addIncomplete({"textures", "", {}});
  EXPECT_EQ(outcome.exitStatus(false), 3);
  EXPECT_FALSE(outcome.complete());
  outcome.addFindings({keyed("error", "")});
  EXPECT_EQ(outcome.exitStatus(false), 1);
}

TEST(ClosingLine, SaysWhatWasAndWasNotChecked) {
  EXPECT_EQ(closingLine(finishedRun(), {}),
            "drylaunch: checked 1 launch, 1,024 threads: no errors\n");
  Outcome outcome = finishedRun(2);
  outcome.hostWatched = false;
  outcome.kernelFilter = "scan";
  outcome.addFindings({keyed("a", "", Severity::Note), keyed("b", "", Severity::Warning)});
  EXPECT_EQ(closingLine(outcome, {}),
            "drylaunch: checked 1 launch, 1,024 threads: 1 warning, 1 note (see --verbose); only "
            "kernels matching `scan` had every check; host code was not watched; the program "
            "itself exited with status 2\n");
}

TEST(OutcomeText, ShowsNotesOnlyWhenVerbose) {
  Outcome outcome = finishedRun();
  outcome.addFindings({keyed("a", "still allocated", Severity::Note)});
  EXPECT_EQ(outcomeText(outcome, {}).find("still allocated"), std::string::npos);
  EXPECT_NE(outcomeText(outcome, {.verbose = true}).find("still allocated"), std::string::npos);
}

}  // namespace
}  // namespace drylaunch::report

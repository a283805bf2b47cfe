#include "explain/entries.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <fstream>
#include <sstream>

#include "explain/explanation.hpp"
#include "findings/catalogue.hpp"

namespace drylaunch::explain {
namespace {

bool isStatus(const std::string& text, int number) {
  const std::vector<Explanation> found = explanationsFor(text);
  return !found.empty() && found[0].entry->status && found[0].entry->status->number == number;
}

// Tries each "NAME = NUMBER" and "#define NAME -NUMBER" of a header, and returns their count.
int expectStatusesOf(const std::string& header, const std::string& prefix) {
  int count = 0;
  std::ifstream file(header);
  for (std::string line; std::getline(file, line);) {
    std::ranges::replace(line, '=', ' ');
    std::istringstream words(line.starts_with("#define") ? line.substr(7) : line);
    std::string name;
    int number = 0;
    if (!(words >> name >> number) || !name.starts_with(prefix)) continue;
    // Not statuses of calls, or only the base of a range.
    if ((prefix == "CL_" && number >= 0) || name == "CL_BUILD_NONE" || name == "CL_BUILD_ERROR" ||
        name == "CL_BUILD_IN_PROGRESS" || name == "cudaErrorApiFailureBase") {
      continue;
    }
    EXPECT_TRUE(isStatus(name, number)) << name;
    EXPECT_TRUE(isStatus(std::to_string(number), number)) << number;
    ++count;
  }
  return count;
}

TEST(Entries, CoverEveryStatusInTheHeaders) {
  EXPECT_GT(expectStatusesOf(CUDA_INCLUDE "/driver_types.h", "cudaError"), 120);
  EXPECT_GT(expectStatusesOf(CUDA_INCLUDE "/cuda.h", "CUDA_ERROR_"), 90);
  EXPECT_GT(expectStatusesOf(OPENCL_INCLUDE "/CL/cl.h", "CL_"), 60);
}

TEST(Entries, AreWhole) {
  for (const Entry& entry : allEntries()) {
    EXPECT_FALSE(entry.says.empty() && entry.saysOfGpu.empty()) << entry.title;
    EXPECT_FALSE(entry.cause.empty() || entry.mend.empty()) << entry.title;
    EXPECT_TRUE(entry.rule.empty() || findRule(entry.rule) != nullptr) << entry.rule;
  }
}

TEST(Entries, EachPlainPatternReachesItsEntry) {
  for (const Entry& entry : allEntries()) {
    if (!entry.with.empty() || !entry.where.empty()) continue;
    for (const std::string_view pattern : entry.says) {
      std::string text(pattern);
      for (auto hole = text.find('{'); hole != std::string::npos; hole = text.find('{')) {
        text.replace(hole, text.find('}', hole) + 1 - hole, "'x'");
      }
      const std::vector<Explanation> found = explanationsFor(text);
      EXPECT_EQ(std::ranges::count(found, &entry, &Explanation::entry), 1) << pattern;
    }
  }
}

}  // namespace
}  // namespace drylaunch::explain

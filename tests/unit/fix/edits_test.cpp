#include "fix/edits.hpp"

#include <gtest/gtest.h>

#include "fix/diff.hpp"

namespace drylaunch::fix {
namespace {

TEST(EditSet, TakesAllOfAFixOrNone) {
  EditSet edits;
  EXPECT_TRUE(edits.add({{"a", 2, 3, "x"}}));
  EXPECT_FALSE(edits.add({{"b", 0, 1, "y"}, {"a", 4, 2, "z"}}));
  EXPECT_FALSE(edits.add({{"a", 2, 0, "before"}}));
  EXPECT_FALSE(edits.add({{"a", 7, 2, ""}, {"a", 8, 2, ""}}));
  EXPECT_TRUE(edits.add({{"a", 2, 3, "x"}, {"a", 5, 0, "!"}}));
  ASSERT_EQ(edits.byFile().size(), 1);
  EXPECT_EQ(edited("0123456789", edits.byFile().at("a")), "01x!56789");
}

TEST(Edited, FollowsTheFilesLineEndsAndMark) {
  EXPECT_EQ(edited("a\r\nb\nc", {{"", 0, 0, "1\n"}, {"", 3, 0, "2\n"}}), "1\r\na\r\n2\nb\nc");
  EXPECT_EQ(edited("a\r\nb", {{"", 4, 0, "\nc\r\n"}}), "a\r\nb\r\nc\r\n");
  EXPECT_EQ(edited("\xEF\xBB\xBFx", {{"", 0, 0, "y"}}), "\xEF\xBB\xBFyx");
}

TEST(UnifiedDiff, SplitsDistantChanges) {
  EXPECT_EQ(unifiedDiff("f", "a\n", "a\n"), "");
  EXPECT_EQ(unifiedDiff("f", "1\n2\n3\n4\n5\n6\n7\n8", "0\n1\n2\n3\n4\n5\n6\n7\n9\n"),
            "--- f\n+++ f\n@@ -1,3 +1,4 @@\n+0\n 1\n 2\n 3\n"
            "@@ -5,4 +6,4 @@\n 5\n 6\n 7\n-8\n\\ No newline at end of file\n+9\n");
}

}  // namespace
}  // namespace drylaunch::fix

#include "host/source_text.hpp"

#include <gmock/gmock.h>

#include <cstdio>
#include <fstream>

namespace drylaunch::host {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

TEST(SourceText, DropsCastsAndParentheses) {
  EXPECT_EQ(withoutCasts("(void**)&a"), "&a");
  EXPECT_EQ(withoutCasts("( void ** ) & ( s.rows[i] )"), "&s.rows[i]");
  EXPECT_EQ(withoutCasts("reinterpret_cast<Pair<int>**>(&a)"), "&a");
  EXPECT_EQ(withoutCasts("(a) + (b)"), "(a) + (b)");
}

TEST(SourceText, SplitsArguments) {
  const auto calls = callsTo("CHECK(copy<int>(f(a, b),\n   c[1, 2])); recopy(x);", "copy");
  ASSERT_EQ(calls.size(), 1);
  EXPECT_THAT(calls[0].arguments, ElementsAre("f(a, b)", "c[1, 2]"));
}

TEST(SourceText, FindsWhoReceivesAValue) {
  const auto receiver = [](std::string_view text) { return receiverOf(text, text.rfind("get")); };
  EXPECT_EQ(receiver("float *a = (float*)get(4);"), "a");
  EXPECT_EQ(receiver("int *a = get(1), *b = get(2);"), "b");
  EXPECT_EQ(receiver("for (i = 0; i < n; i++) m->rows[i] = get(n);"), "m->rows[i]");
  EXPECT_EQ(receiver("*out = get(4);"), "*out");
  EXPECT_EQ(receiver("return (T*)get(4);"), "return");
  EXPECT_EQ(receiver("x = 1; use(get(4));"), "");
}

TEST(SourceText, FindsDeclaredObjects) {
  EXPECT_THAT(objectsIn("std::vector<int> a(n), b(f(n), 0);"), ElementsAre("a", "b"));
  EXPECT_THAT(objectsIn("grid->cells.resize(n);"), ElementsAre("grid->cells"));
  EXPECT_THAT(objectsIn("run(n);"), IsEmpty());
}

TEST(SourceText, ReadsCrlfBomAndCommentsLikeCleanText) {
  const std::string path = testing::TempDir() + "source text " + std::to_string(getpid());
  std::ofstream(path, std::ios::binary)
      << "\xef\xbb\xbf\tf(a, // caf\xe9, b)\r\n  \")\" /* ) */);\r\ng();";
  EXPECT_EQ(firstColumnOf({path, 1, 0}), 2);
  EXPECT_THAT(callsTo(statementsAt({path, 1, 0}), "f").at(0).arguments, ElementsAre("a", "\" \""));
  EXPECT_EQ(statementsAt({path, 3, 0}), "g();");
  EXPECT_EQ(statementsAt({path, 4, 0}), "");
  EXPECT_EQ(statementsAt({path + " missing", 1, 0}), "");
  std::remove(path.c_str());
}

TEST(SourceText, SurvivesEveryTruncation) {
  const std::string text =
      "T<U> *p = (T*)static_cast<V<W>>(&(a->b::c[i].d)), q{f('\\'', \"x\")}; /*";
  for (std::size_t begin = 0; begin < text.size(); ++begin) {
    for (std::size_t length = 0; begin + length <= text.size(); length += 3) {
      const std::string piece = text.substr(begin, length);
      EXPECT_EQ(codeOnly(piece).size(), length);
      EXPECT_LE(withoutCasts(piece).size() + receiverOf(piece, length).size(), 2 * length + 6);
      EXPECT_LE(objectsIn(piece).size() + callsTo(piece, "f").size(), length);
    }
  }
}

}  // namespace
}  // namespace drylaunch::host

#include <gmock/gmock.h>

#include <random>

#include "toolchain/compile_errors.hpp"
#include "toolchain/diagnostics.hpp"
#include "toolchain/link_errors.hpp"

namespace drylaunch::toolchain {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

constexpr std::string_view kTemplateLog =
    R"log(/usr/include/c++/12/bits/new_allocator.h(175): error: function "A::A(const A &)" is deleted
   { ::new((void *)__p) _Up(__args); }
                           ^
          detected during:
            instantiation of "void construct(_Up *)" at line 516 of /usr/include/c++/12/bits/alloc_traits.h
            instantiation of "void allocate(_Up *)" at line 90
            instantiation of "void push_back(const A &)" at line 6 of my (old) file.cu

1 error detected in the compilation of "my (old) file.cu".
)log";

constexpr std::string_view kLinkLog = R"log(/usr/bin/ld: unit.o: in function `main':
/home/a b/m.cu:4: undefined reference to `h(int)'
/usr/bin/ld: /home/a b/m.cu:5:(.text+0x1a): undefined reference to `cublasCreate_v2'
/usr/bin/ld: /home/a b/m.cu:6: undefined reference to `h(int)'
/usr/bin/ld: b.o:/home/b.cu:2: multiple definition of `g'; a.o:/home/a.cu:7: first defined here
collect2: error: ld returned 1 exit status
)log";

class ErrorsTest : public testing::Test {
 protected:
  SourceIndex sources{{"absent.cu"}, {}};
};

TEST_F(ErrorsTest, AnErrorInALibraryIsPlacedAtTheUsersLine) {
  const std::vector<Finding> findings = compileFindings(kTemplateLog, sources);
  ASSERT_EQ(findings.size(), 1);
  EXPECT_EQ(findings[0].message, "function `A::A(const A &)` is deleted");
  EXPECT_EQ(findings[0].location, (Location{"my (old) file.cu", 6, 0}));
}

TEST_F(ErrorsTest, SoIsOneFromGcc) {
  const std::vector<Finding> findings = compileFindings(
      "In file included from /usr/include/c++/12/vector:61,\n"
      "                 from a.cpp:1:\n"
      "/usr/include/c++/12/vector: In instantiation of 'void f()':\n"
      "a.cpp:9:14:   required from here\n"
      "/usr/include/c++/12/vector:175:11: error: can't copy 'A'\n",
      sources);
  EXPECT_EQ(findings.at(0).location, (Location{"a.cpp", 9, 14}));
  EXPECT_EQ(findings.at(0).message, "can't copy `A`");
}

TEST_F(ErrorsTest, ErrorsAfterASyntaxErrorAreOnlyCounted) {
  const std::vector<Finding> findings = compileFindings(
      "a.cu(2): error: first\na.cu(3): error: expected a \";\"\na.cu(4): error: x\na.cu(5): error: "
      "y\n",
      sources);
  ASSERT_EQ(findings.size(), 2);
  EXPECT_THAT(findings[1].details, ElementsAre(HasSubstr("2 errors after this one")));
}

TEST_F(ErrorsTest, TellsTheUsersLinkErrorsFromWhatIsUnsupported) {
  const LinkErrors errors = linkErrors(kLinkLog, sources);
  ASSERT_EQ(errors.findings.size(), 2);
  EXPECT_EQ(errors.findings[0].location, (Location{"/home/a b/m.cu", 4, 0}));
  EXPECT_EQ(errors.findings[1].related.at(0).location, (Location{"/home/a.cu", 7, 0}));
  EXPECT_THAT(errors.unsupported.at(0).what, HasSubstr("`cublasCreate_v2` from cuBLAS"));
  EXPECT_EQ(errors.unsupported.at(0).location.line, 5);
}

TEST_F(ErrorsTest, SurvivesDamagedLogs) {
  std::mt19937 random(1);
  for (int round = 0; round < 2000; ++round) {
    std::string log(round % 2 == 0 ? kTemplateLog : kLinkLog);
    for (int cut = 0; cut < 4; ++cut) log.erase(random() % log.size(), random() % 40);
    EXPECT_NO_THROW(std::ignore = compileFindings(log, sources)) << log;
    EXPECT_NO_THROW(std::ignore = linkErrors(log, sources)) << log;
  }
}

TEST(Declarations, AreToldFromCalls) {
  const SourceFile source(R"(#include <f.h>
__global__ void f(int);
int g() { f(1); if (g()) f(2); x = a * f(3); s.f(4); n::f(5); return f(6); }  // void f();
template <class T>
static T *Grid::f(T x) const {})");
  const std::vector<Declaration> found = functionDeclarations(source, "a.cu", "f");
  ASSERT_EQ(found.size(), 2);
  EXPECT_EQ(found[0].specifiers, "__global__ void");
  EXPECT_FALSE(found[0].isDefinition);
  EXPECT_EQ(found[1].location, (Location{"a.cu", 5, 17}));
  EXPECT_TRUE(found[1].isDefinition && found[1].has("static"));
}

}  // namespace
}  // namespace drylaunch::toolchain

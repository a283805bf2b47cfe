#include <gtest/gtest.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>

#include "findings/catalogue.hpp"
#include "findings/finding.hpp"
#include "findings/source_file.hpp"

namespace drylaunch {
namespace {

TEST(LibraryFile, KnowsTheSystemAndWhatNvccMakes) {
  for (const char* path :
       {"/usr/include/c++/12/vector", "/usr/lib/gcc/x86_64-linux-gnu/12/include/stddef.h",
        "/opt/cuda/bin/../targets/x86_64-linux/include/cuda_fp16.h",
        "/tmp/tmpxft_00001bdb_00000000-6_a.cudafe1.stub.c", "/work/a.cudafe1.stub.c", ""}) {
    EXPECT_TRUE(isLibraryFile(path)) << path;
  }
  for (const char* path :
       {"main.cu", "/home/me/cuda/include/grid.h", "/usr/include/../../home/me/a.h"}) {
    EXPECT_FALSE(isLibraryFile(path)) << path;
  }
}

TEST(LibraryFile, KnowsAToolkitAnywhere) {
  const std::filesystem::path root = testing::TempDir() + "toolkit-" + std::to_string(getpid());
  std::filesystem::create_directories(root / "include");
  EXPECT_FALSE(isLibraryFile(root / "include/cooperative_groups/reduce.h"));
  std::ofstream(root / "include/cuda_runtime_api.h") << '\n';
  EXPECT_TRUE(isLibraryFile(root / "include/cooperative_groups/reduce.h"));
  EXPECT_FALSE(isLibraryFile(root / "main.cu"));
  std::filesystem::remove_all(root);
}

TEST(SourceFile, DropsMarksAndCarriageReturns) {
  const SourceFile source("\xEF\xBB\xBFone\r\ntwo\r\n");
  EXPECT_EQ(source.textLine(1), "one");
  EXPECT_EQ(source.textLine(2), "two");
  EXPECT_EQ(source.textLine(0), "");
  EXPECT_EQ(source.textLine(9), "");
}

TEST(SourceFile, BlanksCommentsAndLiterals) {
  const SourceFile source("f(\"a\\\"//\", 1'000); /* x\ny */ g(';'); // z");
  EXPECT_EQ(source.codeLine(1), "f(\"     \", 1'000);     ");
  EXPECT_EQ(source.codeLine(2), "     g(' ');     ");
}

TEST(SourceFile, ReadsOnlyRegularFiles) { EXPECT_EQ(SourceFile::read("/dev/zero").text(), ""); }

TEST(Catalogue, HoldsThePages) {
  ASSERT_NE(findRule("build/missing-header"), nullptr);
  EXPECT_EQ(findRule("build/missing-header")->summary(), "An included file cannot be found.");
  EXPECT_EQ(findRule("build/missing"), nullptr);
}

}  // namespace
}  // namespace drylaunch

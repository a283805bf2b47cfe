#include "toolchain/options.hpp"

#include <gmock/gmock.h>

#include "toolchain/system.hpp"

namespace drylaunch::toolchain {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

BuildOptions parsed(std::string_view line) {
  const std::vector<std::string> words = split(line, " ");
  BuildOptions options;
  for (std::size_t index = 0; index < words.size();) {
    const std::size_t taken = options.takeOption(std::span(words).subspan(index));
    if (taken == 0) throw Refusal(words[index]);
    index += taken;
  }
  return options;
}

TEST(Options, TakesEverySpelling) {
  EXPECT_THAT(parsed("-Ia -I b -I=c --include-path d --include-path=e").includeFolders,
              ElementsAre("a", "b", "c", "d", "e"));
  EXPECT_THAT(parsed("-DA=1 -D B=1,2 -UA").macroFlags, ElementsAre("-DA=1", "-DB=1,2", "-UA"));
  EXPECT_EQ(parsed("-std=c++20").cxxStandard, "c++20");
  EXPECT_EQ(parsed("--std c11").cStandard, "c11");
  EXPECT_THAT(parsed("-lm -l z,dl -Xlinker -s").linkWords,
              ElementsAre("-lm", "-lz", "-ldl", "-Wl,-s"));
  EXPECT_THAT(parsed("-Xcompiler -fopenmp,-O3,-Wall -pthread").hostFlags,
              ElementsAre("-fopenmp", "-Wall", "-pthread"));
  EXPECT_THAT(parsed("--fmad=false --extended-lambda --nvcc-option=-foo").nvccFlags,
              ElementsAre("-fmad", "false", "-extended-lambda", "-foo"));
}

TEST(Options, IgnoresWhatDrylaunchChooses) {
  const BuildOptions options =
      parsed("-O3 -lineinfo -arch=sm_90 -gencode arch=compute_90,code=sm_90 -o out");
  EXPECT_EQ(options.compileKey(), BuildOptions().compileKey());
  EXPECT_THAT(options.linkWords, IsEmpty());
}

TEST(Options, RefusesAMissingValue) {
  for (const char* line : {"-I", "-std=", "-Xcompiler"})
    EXPECT_THROW(parsed(line), Refusal) << line;
}

}  // namespace
}  // namespace drylaunch::toolchain

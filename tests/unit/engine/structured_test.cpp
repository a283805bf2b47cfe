// The passes and the interpreter give what a thread-at-a-time evaluator gives.
#include <fmt/core.h>
#include <gtest/gtest.h>

#include <algorithm>

#include "structured_kernels.hpp"

namespace drylaunch::engine::test {
namespace {

// Empty if there is none.
std::string firstDifference(const StructuredKernel& kernel, const Buffer& output,
                            const Report& report) {
  const auto tellsOfUse = [](const std::string& rule) {
    return rule.starts_with("uninit/") || rule == "sync/shuffle-from-absent-lane";
  };
  if (report.result.outcome != Outcome::Completed ||
      !std::ranges::all_of(report.rules, tellsOfUse) ||
      report.rules.empty() == kernel.usesUndefined) {
    return report.text.empty() ? "no finding" : report.text;
  }
  const std::vector<std::uint32_t> words = output.words();
  for (std::size_t word = 0; word < words.size(); ++word) {
    std::uint32_t undefined = 0;
    for (unsigned byte = 0; byte < 4; ++byte) {
      if (!output.isDefined(4 * word + byte)) undefined |= 0xffU << 8 * byte;
    }
    const Value expected = kernel.output[word];
    if (undefined == expected.undefined && ((words[word] ^ expected.bits) & ~undefined) == 0)
      continue;
    return fmt::format("word {} of thread {} is {:#x} (undefined: {:#x}), not {:#x} ({:#x})",
                       word % kOutputWords, word / kOutputWords, words[word], undefined,
                       expected.bits, expected.undefined);
  }
  return "";
}

TEST(StructuredKernels, GiveThePlainResults) {
  const std::vector<unsigned> all = seeds(300);
  unsigned withUses = 0;
  for (const unsigned seed : all) {
    const StructuredKernel kernel = generateStructuredKernel(seed);
    withUses += kernel.usesUndefined ? 1 : 0;
    const Compiled compiled(kernel.text);
    const Buffer sums(4 * kernel.shape.blocks * kernel.shape.threads);
    for (const Schedule schedule : {kSchedules[seed % 2], kSchedules[2 + seed / 2 % 2]}) {
      const Buffer output(4 * kernel.output.size());
      const Report report =
          compiled.run(kernel.shape, {output.address(), sums.address()}, schedule);
      const std::string difference = firstDifference(kernel, output, report);
      if (difference.empty()) continue;
      ADD_FAILURE() << "seed " << seed << ", " << describe(schedule) << ": " << difference
                    << "\n<<<" << kernel.shape.blocks << ", " << kernel.shape.threads << ">>>\n"
                    << kernel.text;
      break;
    }
  }
  EXPECT_GE(withUses, all.size() / 40);
}

}  // namespace
}  // namespace drylaunch::engine::test

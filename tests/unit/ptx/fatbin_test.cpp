#include "ptx/fatbin.hpp"

#include <gtest/gtest.h>

#include <cstring>

#include "ptx/module.hpp"
#include "samples.hpp"

namespace drylaunch::ptx {
namespace {

std::optional<std::string> extract(const std::string& fatbin) {
  return extractPtx(std::as_bytes(std::span(fatbin)));
}

template <typename Number>
void put(std::string& bytes, std::size_t offset, Number number) {
  std::memcpy(&bytes[offset], &number, sizeof number);
}

// Each entry is a kind and an architecture, and holds the architecture's number as its text.
std::string fatbinOf(std::initializer_list<std::pair<std::uint16_t, std::uint32_t>> entries) {
  std::string fatbin(16, '\0');
  for (const auto& [kind, sm] : entries) {
    std::string entry(64, '\0');
    put(entry, 0, kind);
    put(entry, 4, std::uint32_t{64});
    put(entry, 8, std::uint64_t{8});
    put(entry, 28, sm);
    entry += std::to_string(sm);
    entry.resize(72);
    fatbin += entry;
  }
  put(fatbin, 0, std::uint32_t{0xBA55ED50});
  put(fatbin, 6, std::uint16_t{16});
  put(fatbin, 8, std::uint64_t{fatbin.size() - 16});
  return fatbin;
}

TEST(Fatbin, EveryCompressionGivesTheModule) {
  const std::string zstdMagic = "\x28\xB5\x2F\xFD";
  const std::string plain = compiledSample("plain.fatbin");
  EXPECT_NE(compiledSample("zstd.fatbin").find(zstdMagic), std::string::npos);
  EXPECT_EQ(compiledSample("lz4.fatbin").find(zstdMagic), std::string::npos);
  EXPECT_LT(compiledSample("lz4.fatbin").size(), plain.size());
  ASSERT_NE(Module::parse(*extract(plain))->findFunction("sample"), nullptr);
  for (const char* name : {"lz4.fatbin", "zstd.fatbin"}) {
    const std::string fatbin = compiledSample(name);
    EXPECT_EQ(fatbinAt(fatbin.data()).size(), fatbin.size());
    EXPECT_EQ(extract(fatbin), extract(plain));
  }
}

TEST(Fatbin, PrefersTheNewestPtxThatTheDeviceRuns) {
  EXPECT_EQ(extract(fatbinOf({{1, 90}, {1, 52}, {1, 75}, {2, 80}, {1, 60}, {1, 86}})), "75");
  EXPECT_EQ(extract(fatbinOf({{1, 100}, {1, 86}, {1, 90}})), "86");
  EXPECT_EQ(extract(fatbinOf({{2, 80}})), std::nullopt);
}

TEST(Fatbin, RefusesOneThatIsCutShortOrForeign) {
  const std::string fatbin = compiledSample("lz4.fatbin");
  for (std::size_t size = 0; size < fatbin.size(); size += 7) {
    EXPECT_THROW(extract(fatbin.substr(0, size)), ParseError);
  }
  EXPECT_THROW((void)fatbinAt("\177ELF, and no fatbin"), ParseError);
}

}  // namespace
}  // namespace drylaunch::ptx

#include "host/unwritten_heap.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <map>
#include <mutex>

#include "host/located_object.hpp"
#include "memory/fill_pattern.hpp"

namespace drylaunch::host {
namespace {

// Filling touches every page, which a program that reserves much and uses little would not.
constexpr std::uint64_t kMostFilled = std::uint64_t{64} << 20;
constexpr std::uint64_t kWord = memory::kFillPeriod;
constexpr std::uint64_t kWhollyReadUpTo = 16384;
constexpr std::uint64_t kSampleDistance = 1024;

class UnwrittenBlock final : public memory::OriginRecipe {
 public:
  explicit UnwrittenBlock(LocatedObject block) : block_(std::move(block)) {}

  [[nodiscard]] memory::Origin build() const override {
    const HostObject object = describe(block_, {});
    memory::Origin origin;
    origin.rule = "uninit/host-memory";
    origin.what = fmt::format("a value that the host copied from {} without ever writing it",
                              object.phrase());
    origin.source = object.creationNote();
    origin.source.message += " with no initial value";
    origin.help =
        fmt::format("`{}` does not clear memory; set every element of {} before copying it",
                    object.allocator, object.phrase());
    return origin;
  }

 private:
  LocatedObject block_;
};

// Origins are kept for ever, so a loop that allocates and copies must not make one each time.
memory::OriginId originOf(const LocatedObject& block) {
  static auto& known = *new std::map<std::pair<const void*, std::uint64_t>, memory::OriginId>;
  static std::mutex mutex;
  const std::scoped_lock lock(mutex);
  const auto [entry, isNew] = known.try_emplace({block.allocatedAt.stack().data(), block.size});
  if (isNew) entry->second = memory::registerOrigin(std::make_unique<UnwrittenBlock>(block));
  return entry->second;
}

bool isFillWord(std::uintptr_t address) {
  std::uint32_t word = 0;
  std::memcpy(&word, reinterpret_cast<const void*>(address), sizeof word);
  return word == memory::kFillWord;
}

}  // namespace

void fillFreshBlock(std::uintptr_t block, std::uint64_t bytes) {
  memory::fill(reinterpret_cast<std::byte*>(block), std::min(bytes, kMostFilled));
}

std::vector<memory::UndefinedRun> unwrittenRuns(std::uintptr_t begin, std::uintptr_t end) {
  std::vector<memory::UndefinedRun> runs;
  const std::uintptr_t first = (begin + kWord - 1) / kWord * kWord;
  const std::uintptr_t limit = end / kWord * kWord;
  const std::uint64_t step = end - begin <= kWhollyReadUpTo ? kWord : kSampleDistance;
  memory::OriginId origin = memory::OriginId::None;
  for (std::uintptr_t sample = first; sample < limit && runs.size() < memory::kMostRuns;) {
    if (!isFillWord(sample)) {
      // The last word is always among the samples, since loops tend to stop early.
      sample = sample + kWord == limit ? limit : std::min(sample + step, limit - kWord);
      continue;
    }
    std::uintptr_t low = sample;
    while (low > first && isFillWord(low - kWord)) low -= kWord;
    while (sample < limit && isFillWord(sample)) sample += kWord;
    std::uintptr_t high = sample;
    if (high - low == kWord && low != first && high != limit) continue;

    const LocatedObject block = origin == memory::OriginId::None ? locate(begin) : LocatedObject{};
    if (block.storage == Storage::Heap) origin = originOf(block);
    if (origin == memory::OriginId::None) break;
    // A word beside written ones may hold a byte or two that were written with their own value.
    if (low != first) low += kWord - 1;
    if (high != limit) high -= kWord - 1;
    if (low < high) runs.push_back({low - begin, high - begin, origin});
  }
  return runs;
}

}  // namespace drylaunch::host

#pragma once

#include <cstdint>
#include <optional>

namespace drylaunch::memory {

struct ByteRange {
  std::uint64_t begin = 0;
  std::uint64_t end = 0;
};

// An exact set of byte offsets. Long runs cost next to nothing; scattered bytes cost a bit each.
class ByteSet {
 public:
  // On the engine's hot path: a range that continues the last one takes a few instructions, and
  // any other small range a few nanoseconds.
  void add(ByteRange range);
  void merge(const ByteSet& other);
  [[nodiscard]] bool empty() const;
  // The first run of bytes that are in both.
  [[nodiscard]] std::optional<ByteRange> firstOverlap(const ByteSet& other) const;
  [[nodiscard]] std::optional<ByteRange> firstOverlap(ByteRange range) const;
};

}  // namespace drylaunch::memory

#include "memory/fill_pattern.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

namespace drylaunch::memory {
namespace {

std::uint32_t fillWordAt(const std::byte* start) {
  return std::rotr(kFillWord,
                   static_cast<int>(reinterpret_cast<std::uintptr_t>(start) % kFillPeriod * 8));
}

}  // namespace

void fill(std::byte* start, std::uint64_t bytes) {
  const std::uint64_t twice = fillWordAt(start) * 0x100000001U;
  std::uint64_t done = 0;
  for (; bytes - done >= sizeof twice; done += sizeof twice) {
    std::memcpy(start + done, &twice, sizeof twice);
  }
  for (; done < bytes; ++done) start[done] = static_cast<std::byte>(twice >> (done % 8 * 8));
}

void fillZeros(std::byte* start, std::uint64_t bytes) {
  const std::uint32_t word = fillWordAt(start);
  std::uint64_t done = 0;
  for (; bytes - done >= sizeof word; done += sizeof word) {
    std::uint32_t present = 0;
    std::memcpy(&present, start + done, sizeof present);
    if (present == 0) std::memcpy(start + done, &word, sizeof word);
  }
  if (std::all_of(start + done, start + bytes,
                  [](std::byte byte) { return byte == std::byte{}; })) {
    fill(start + done, bytes - done);
  }
}

}  // namespace drylaunch::memory

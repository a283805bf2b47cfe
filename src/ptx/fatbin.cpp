// A fatbin is a 16-byte header and a run of entries, each a header of its own size and a payload.
#include "ptx/fatbin.hpp"

#include <lz4.h>
#include <zstd.h>

#include <cstdint>
#include <cstring>

#include "ptx/module.hpp"

namespace drylaunch::ptx {
namespace {

constexpr std::uint32_t kMagic = 0xBA55ED50;
constexpr std::uint16_t kPtxKind = 1;
constexpr std::uint64_t kLz4Flag = 0x2000;
constexpr std::uint64_t kZstdFlag = 0x8000;
constexpr std::uint32_t kDeviceSm = 80;
constexpr std::uint64_t kMaxFatbinSize = std::uint64_t{1} << 36;
constexpr std::uint64_t kMaxTextSize = std::uint64_t{1} << 30;

struct Header {
  std::uint32_t magic;
  std::uint16_t version;
  std::uint16_t headerSize;
  std::uint64_t entriesSize;
};

struct EntryHeader {
  std::uint16_t kind;
  std::uint16_t version;
  std::uint32_t headerSize;
  std::uint64_t paddedSize;
  std::uint32_t compressedSize;
  std::array<std::uint32_t, 2> unused;
  std::uint32_t sm;
  std::uint64_t name;
  std::uint64_t flags;
  std::uint64_t reserved;
  std::uint64_t fullSize;
};
static_assert(sizeof(Header) == 16 && sizeof(EntryHeader) == 64);

struct Entry {
  EntryHeader header;
  std::span<const std::byte> payload;
};

void require(bool holds, const char* fault) {
  if (!holds) {
    throw ParseError(std::string("malformed fatbin: ") + fault);
  }
}

std::span<const std::byte> slice(std::span<const std::byte> bytes, std::uint64_t offset,
                                 std::uint64_t size) {
  require(offset <= bytes.size() && size <= bytes.size() - offset, "it is cut short");
  return bytes.subspan(offset, size);
}

template <typename Record>
Record recordAt(std::span<const std::byte> bytes) {
  Record record{};
  std::memcpy(&record, slice(bytes, 0, sizeof record).data(), sizeof record);
  return record;
}

Header headerOf(std::span<const std::byte> fatbin) {
  const auto header = recordAt<Header>(fatbin);
  require(header.magic == kMagic, "it does not start with the magic number");
  require(header.headerSize >= sizeof header && header.entriesSize <= kMaxFatbinSize,
          "its size is impossible");
  return header;
}

// The newest architecture that the device runs; failing that, the oldest there is.
bool suitsBetter(std::uint32_t sm, std::uint32_t than) {
  return than > kDeviceSm ? sm < than : sm > than && sm <= kDeviceSm;
}

std::string textOf(const Entry& entry) {
  const EntryHeader& header = entry.header;
  const auto* packed = reinterpret_cast<const char*>(entry.payload.data());
  if ((header.flags & (kLz4Flag | kZstdFlag)) == 0) {
    return {packed, entry.payload.size()};
  }
  require(header.fullSize <= kMaxTextSize && header.compressedSize <= kMaxTextSize,
          "its PTX is larger than 1 GiB");
  require(header.compressedSize <= entry.payload.size(), "it is cut short");
  std::string text(header.fullSize, '\0');
  if ((header.flags & kZstdFlag) != 0) {
    const std::size_t size =
        ZSTD_decompress(text.data(), text.size(), packed, header.compressedSize);
    require(ZSTD_isError(size) == 0, "its zstd data is damaged");
    text.resize(size);
  } else {
    const int size =
        LZ4_decompress_safe(packed, text.data(), static_cast<int>(header.compressedSize),
                            static_cast<int>(text.size()));
    require(size >= 0, "its LZ4 data is damaged");
    text.resize(static_cast<std::size_t>(size));
  }
  return text;
}

}  // namespace

std::span<const std::byte> fatbinAt(const void* header) {
  require(header != nullptr, "its address is null");
  const auto* start = static_cast<const std::byte*>(header);
  const Header fields = headerOf({start, sizeof(Header)});
  return {start, fields.headerSize + fields.entriesSize};
}

std::optional<std::string> extractPtx(std::span<const std::byte> fatbin) {
  const Header header = headerOf(fatbin);
  std::optional<Entry> best;
  for (auto rest = slice(fatbin, header.headerSize, header.entriesSize); !rest.empty();) {
    const auto entry = recordAt<EntryHeader>(rest);
    require(entry.headerSize >= sizeof entry, "an entry's header is too short");
    const auto payload = slice(rest, entry.headerSize, entry.paddedSize);
    if (entry.kind == kPtxKind && (!best || suitsBetter(entry.sm, best->header.sm))) {
      best = Entry{entry, payload};
    }
    rest = rest.subspan(entry.headerSize + entry.paddedSize);
  }
  if (!best) {
    return std::nullopt;
  }
  std::string text = textOf(*best);
  text.resize(std::strlen(text.c_str()));  // without the padding
  return text;
}

}  // namespace drylaunch::ptx

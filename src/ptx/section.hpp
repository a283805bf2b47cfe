// Assembles a `.section` of `.b8` to `.b64` lines into bytes, and reads them back.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include "ptx/lexer.hpp"

namespace drylaunch::ptx {

struct Section {
  // Where the text says `symbol+4`, the bytes hold 4 and the symbol is listed, by offset.
  std::string bytes;
  std::vector<std::pair<std::size_t, std::string_view>> symbols;
  std::unordered_map<std::string_view, std::size_t> labels;

  // Throws ParseError.
  [[nodiscard]] static Section assemble(std::span<const Excerpt> pieces);
};

// A number, or a symbol plus a number.
struct Reference {
  std::string_view symbol;
  std::uint64_t number = 0;
};

// A cursor over part of a section. Reading past its end throws ParseError.
class SectionReader {
 public:
  SectionReader() = default;
  SectionReader(const Section& section, std::uint64_t offset);
  // From the place that a reference into `section` names.
  SectionReader(const Section& section, Reference place);

  [[nodiscard]] bool atEnd() const { return offset_ == end_; }
  [[nodiscard]] std::size_t offset() const { return offset_; }

  std::uint64_t number(unsigned size);
  Reference reference(unsigned size);
  // An unsigned LEB128.
  std::uint64_t variableNumber();
  std::string_view string();
  SectionReader block(std::uint64_t size);

 private:
  std::size_t advance(std::uint64_t size);

  const Section* section_ = nullptr;
  std::size_t offset_ = 0;
  std::size_t end_ = 0;
};

}  // namespace drylaunch::ptx

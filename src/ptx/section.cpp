#include "ptx/section.hpp"

#include <algorithm>
#include <cstring>

#include "ptx/expression.hpp"
#include "ptx/module.hpp"

namespace drylaunch::ptx {
namespace {

void appendValue(Lexer& lexer, unsigned size, Section& section) {
  std::uint64_t value = 0;
  if (lexer.at(Token::Kind::Name) || lexer.at(Token::Kind::Dotted)) {
    section.symbols.emplace_back(section.bytes.size(), lexer.take().text);
    if (lexer.accept("-")) {
      lexer.take();  // a length as the difference of two labels, which no reader of ours needs
    } else {
      value = static_cast<std::uint64_t>(parseOffset(lexer));
    }
  } else {
    value = parseInteger(lexer);
  }
  for (unsigned byte = 0; byte < size; ++byte) {
    section.bytes += static_cast<char>(value >> (8 * byte));
  }
}

}  // namespace

Section Section::assemble(std::span<const Excerpt> pieces) {
  Section section;
  for (const Excerpt& piece : pieces) {
    for (Lexer lexer(piece); !lexer.at(Token::Kind::End);) {
      const Token first = lexer.take();
      if (lexer.accept(":")) {
        section.labels[first.text] = section.bytes.size();
        continue;
      }
      const unsigned size = sizeOf(typeNamed(first.text.substr(1)).value_or(Type::None));
      if (size == 0 || size > sizeof(std::uint64_t)) {
        failAt(first.line, "expected a label or data");
      }
      do {
        appendValue(lexer, size, section);
      } while (lexer.accept(","));
    }
  }
  return section;
}

SectionReader::SectionReader(const Section& section, std::uint64_t offset)
    : section_(&section), end_(section.bytes.size()) {
  advance(offset);
}

SectionReader::SectionReader(const Section& section, Reference place)
    : SectionReader(section, place.number) {
  if (const auto label = section.labels.find(place.symbol); label != section.labels.end()) {
    advance(label->second);
  }
}

std::size_t SectionReader::advance(std::uint64_t size) {
  if (size > end_ - offset_) {
    throw ParseError("debug data is cut short");
  }
  return std::exchange(offset_, offset_ + size);
}

std::uint64_t SectionReader::number(unsigned size) {
  const std::size_t start = advance(size);
  std::uint64_t value = 0;
  std::memcpy(&value, &section_->bytes[start], std::min<std::size_t>(size, sizeof value));
  return value;
}

Reference SectionReader::reference(unsigned size) {
  const std::size_t start = offset_;
  const std::uint64_t value = number(size);
  const auto& symbols = section_->symbols;
  const auto found =
      std::ranges::partition_point(symbols, [&](const auto& use) { return use.first < start; });
  return {found != symbols.end() && found->first == start ? found->second : "", value};
}

std::uint64_t SectionReader::variableNumber() {
  std::uint64_t value = 0;
  for (std::uint64_t shift = 0;; shift += 7) {
    const std::uint64_t byte = number(1);
    value |= shift < 64 ? (byte & 0x7F) << shift : 0;
    if (byte < 0x80) {
      return value;
    }
  }
}

std::string_view SectionReader::string() {
  const std::string_view text = &section_->bytes[offset_];
  advance(text.size() + 1);
  return text;
}

SectionReader SectionReader::block(std::uint64_t size) {
  SectionReader part = *this;
  advance(size);
  part.end_ = offset_;
  return part;
}

}  // namespace drylaunch::ptx

// The user's source as text, for excerpts and for finding one's way around a compiler's message.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace drylaunch {

class SourceFile {
 public:
  // A byte-order mark and carriage returns before line ends are dropped.
  explicit SourceFile(std::string text);
  // Empty if the file is unreadable, is no regular file, or is larger than 64 MiB.
  [[nodiscard]] static SourceFile read(const std::string& path);

  [[nodiscard]] const std::string& text() const { return text_; }
  // The text with comments and the insides of literals turned to spaces; offsets are the same.
  [[nodiscard]] const std::string& code() const { return code_; }

  // Lines count from 1. Empty if there is no such line.
  [[nodiscard]] std::string_view textLine(std::uint32_t line) const { return slice(text_, line); }
  [[nodiscard]] std::string_view codeLine(std::uint32_t line) const { return slice(code_, line); }
  [[nodiscard]] std::uint32_t lineAt(std::size_t offset) const;
  [[nodiscard]] std::uint32_t columnAt(std::size_t offset) const;

 private:
  [[nodiscard]] std::string_view slice(std::string_view whole, std::uint32_t line) const;

  std::string text_;
  std::string code_;
  std::vector<std::size_t> lineStarts_;
};

[[nodiscard]] bool isNameCharacter(char character);

// The run of name characters that starts at `offset`; it may be empty.
[[nodiscard]] std::string_view nameAt(std::string_view code, std::size_t offset);

// The offset of the next `name` that is not part of a longer one, or npos.
[[nodiscard]] std::size_t findName(std::string_view code, std::string_view name,
                                   std::size_t from = 0);

// The offset after the bracket that closes the '(' or '[' at `opening`, or the size of `code`.
[[nodiscard]] std::size_t afterBrackets(std::string_view code, std::size_t opening);

[[nodiscard]] std::string_view trimmed(std::string_view text);

}  // namespace drylaunch

#include "findings/source_file.hpp"

#include <algorithm>
#include <filesystem>
#include <fstream>

namespace drylaunch {
namespace {

constexpr std::uintmax_t kLargestSource = 64 << 20;
constexpr std::size_t kNone = std::string_view::npos;

std::size_t closingQuote(std::string_view text, std::size_t opening) {
  std::size_t position = opening + 1;
  while (position < text.size() && text[position] != text[opening] && text[position] != '\n') {
    position += text[position] == '\\' ? 2 : 1;
  }
  return std::min(position, text.size());
}

std::string withoutCommentsAndLiterals(std::string_view text) {
  std::string code(text);
  const auto blank = [&](std::size_t begin, std::size_t end) {
    for (; begin < std::min(end, code.size()); ++begin) {
      if (code[begin] != '\n') code[begin] = ' ';
    }
    return begin;
  };
  for (std::size_t position = 0; position < text.size();) {
    const std::string_view rest = text.substr(position);
    const bool separatesDigits = position > 0 && isNameCharacter(text[position - 1]);
    if (rest.starts_with("//")) {
      position = blank(position, text.find('\n', position));
    } else if (rest.starts_with("/*")) {
      const std::size_t end = text.find("*/", position + 2);
      position = blank(position, end == kNone ? end : end + 2);
    } else if (rest.front() == '"' || (rest.front() == '\'' && !separatesDigits)) {
      position = blank(position + 1, closingQuote(text, position)) + 1;
    } else {
      ++position;
    }
  }
  return code;
}

}  // namespace

SourceFile::SourceFile(std::string text) : lineStarts_{0} {
  if (text.starts_with("\xEF\xBB\xBF")) text.erase(0, 3);
  for (const char character : text) {
    if (character == '\n' && text_.ends_with('\r')) text_.pop_back();
    text_ += character;
    if (character == '\n') lineStarts_.push_back(text_.size());
  }
  code_ = withoutCommentsAndLiterals(text_);
}

SourceFile SourceFile::read(const std::string& path) {
  std::error_code error;
  const std::uintmax_t size = std::filesystem::file_size(path, error);
  std::string text(error || size > kLargestSource ? 0 : size, '\0');
  if (!text.empty()) {
    std::ifstream file(path, std::ios::binary);
    text.resize(file.read(text.data(), std::ssize(text)).gcount());
  }
  return SourceFile(std::move(text));
}

std::uint32_t SourceFile::lineAt(std::size_t offset) const {
  return std::ranges::upper_bound(lineStarts_, offset) - lineStarts_.begin();
}

std::uint32_t SourceFile::columnAt(std::size_t offset) const {
  return offset - lineStarts_[lineAt(offset) - 1] + 1;
}

std::string_view SourceFile::slice(std::string_view whole, std::uint32_t line) const {
  if (line == 0 || line > lineStarts_.size()) return {};
  const std::string_view rest = whole.substr(lineStarts_[line - 1]);
  return rest.substr(0, rest.find('\n'));
}

bool isNameCharacter(char character) {
  return (character >= 'a' && character <= 'z') || (character >= 'A' && character <= 'Z') ||
         (character >= '0' && character <= '9') || character == '_';
}

std::string_view nameAt(std::string_view code, std::size_t offset) {
  const std::string_view rest = code.substr(std::min(offset, code.size()));
  return {rest.begin(), std::ranges::find_if_not(rest, isNameCharacter)};
}

std::size_t findName(std::string_view code, std::string_view name, std::size_t from) {
  if (name.empty()) return kNone;
  for (auto found = code.find(name, from); found != kNone; found = code.find(name, found + 1)) {
    const bool continuesAnother = found > 0 && isNameCharacter(code[found - 1]);
    if (!continuesAnother && nameAt(code, found) == name) return found;
  }
  return kNone;
}

std::size_t afterBrackets(std::string_view code, std::size_t opening) {
  int depth = 0;
  for (std::size_t position = opening; position < code.size(); ++position) {
    if (code[position] == '(' || code[position] == '[') ++depth;
    if ((code[position] == ')' || code[position] == ']') && --depth == 0) return position + 1;
  }
  return code.size();
}

std::string_view trimmed(std::string_view text) {
  constexpr std::string_view kSpace = " \t\r\n";
  text.remove_prefix(std::min(text.find_first_not_of(kSpace), text.size()));
  return text.substr(0, text.find_last_not_of(kSpace) + 1);
}

}  // namespace drylaunch

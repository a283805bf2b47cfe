#include "ptx/lexer.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>

#include "ptx/module.hpp"

namespace drylaunch::ptx {
namespace {

using CharacterSet = std::array<bool, 256>;

constexpr CharacterSet setOf(std::string_view characters) {
  CharacterSet set{};
  for (const char character : characters) {
    set[static_cast<unsigned char>(character)] = true;
  }
  return set;
}

constexpr CharacterSet kNameCharacters =
    setOf("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_$");
constexpr CharacterSet kPunctuation = setOf("{}[]()<>,;:=+-*/%&|^~!?@");
constexpr CharacterSet kSpace = setOf(" \t\r\n\f\v");
constexpr CharacterSet kBlockStructure = setOf("{}/\"\n");

bool isIn(const CharacterSet& set, char character) {
  return set[static_cast<unsigned char>(character)];
}

bool isDigit(char character) { return character >= '0' && character <= '9'; }

bool isOctalDigit(char character) { return character >= '0' && character <= '7'; }

bool isTwoCharacterOperator(char first, char second) {
  if (second == '=') {
    return first == '<' || first == '>' || first == '=' || first == '!';
  }
  return first == second && (first == '<' || first == '>' || first == '&' || first == '|');
}

}  // namespace

void failAt(std::uint32_t line, std::string_view message) {
  throw ParseError(fmt::format("PTX line {}: {}", line, message));
}

std::string unquote(std::string_view text) {
  std::string content;
  text = text.substr(1, text.size() - 2);
  for (std::size_t i = 0; i < text.size();) {
    if (text[i] != '\\' || i + 1 == text.size()) {
      content += text[i++];
    } else if (isOctalDigit(text[i + 1])) {
      int code = 0;
      const std::size_t end = std::min(++i + 3, text.size());
      while (i < end && isOctalDigit(text[i])) {
        code = (code * 8) + (text[i++] - '0');
      }
      content += static_cast<char>(code);
    } else {
      constexpr std::string_view kLetters = "bfnrt";
      constexpr std::string_view kControls = "\b\f\n\r\t";
      const std::size_t letter = kLetters.find(text[i + 1]);
      content += letter == std::string_view::npos ? text[i + 1] : kControls[letter];
      i += 2;
    }
  }
  return content;
}

Lexer::Lexer(Excerpt excerpt) : text_(excerpt.text), line_(excerpt.firstLine) { advance(); }

bool Lexer::atSuffixOf(std::string_view text) const {
  return at(Token::Kind::Dotted) && token_.text.begin() == text.end();
}

Token Lexer::take() {
  if (at(Token::Kind::End)) {
    fail("the text ends too early");
  }
  const Token taken = token_;
  advance();
  return taken;
}

bool Lexer::accept(std::string_view text) {
  if (!at(text)) {
    return false;
  }
  advance();
  return true;
}

void Lexer::expect(std::string_view text) {
  if (!accept(text)) {
    failExpecting(fmt::format("`{}`", text));
  }
}

std::string_view Lexer::expectName() {
  if (!at(Token::Kind::Name)) {
    failExpecting("a name");
  }
  return take().text;
}

std::uint32_t Lexer::expectCount() {
  std::string_view digits = token_.text;
  const bool hexadecimal = digits.starts_with("0x");
  digits.remove_prefix(hexadecimal ? 2 : 0);
  std::uint32_t count = 0;
  const auto [end, error] =
      std::from_chars(digits.begin(), digits.end(), count, hexadecimal ? 16 : 10);
  if (error != std::errc{} || end != digits.end()) {
    failExpecting("a whole number below 2^32");
  }
  advance();
  return count;
}

void Lexer::skipPast(std::string_view text) {
  while (take().text != text) {
  }
}

Excerpt Lexer::skipBlock() {
  if (!at("{")) {
    failExpecting("`{`");
  }
  const std::size_t start = position_;
  const std::uint32_t firstLine = line_;
  for (std::size_t depth = 1; depth > 0;) {
    const auto* next = std::find_if(text_.begin() + position_, text_.end(), [](char character) {
      return isIn(kBlockStructure, character);
    });
    if (next == text_.end()) {
      fail("this `{` is never closed");
    }
    position_ = static_cast<std::size_t>(next - text_.begin());
    if (*next == '"') {
      skipString();
    } else if (*next != '/' || !skipComment()) {
      line_ += *next == '\n' ? 1 : 0;
      depth += *next == '{' ? 1 : 0;
      depth -= *next == '}' ? 1 : 0;
      ++position_;
    }
  }
  const Excerpt block{text_.substr(start, position_ - 1 - start), firstLine};
  advance();
  return block;
}

void Lexer::fail(std::string_view message) const { failAt(token_.line, message); }

void Lexer::failExpecting(std::string_view what) const {
  constexpr std::size_t kLongestQuote = 60;
  fail(at(Token::Kind::End)
           ? fmt::format("expected {}, but the text ends", what)
           : fmt::format("expected {}, found `{}`", what, token_.text.substr(0, kLongestQuote)));
}

char Lexer::ahead(std::size_t distance) const {
  return position_ + distance < text_.size() ? text_[position_ + distance] : '\0';
}

void Lexer::skipSpace() {
  do {
    for (; isIn(kSpace, ahead()); ++position_) {
      line_ += ahead() == '\n' ? 1 : 0;
    }
  } while (skipComment());
}

// `@@DWARF` lines are how PTX before version 2 carried debug data.
bool Lexer::skipComment() {
  const char first = ahead();
  if ((first == '/' || first == '@') && ahead(1) == first) {
    position_ = std::min(text_.find('\n', position_), text_.size());
    return true;
  }
  if (first != '/' || ahead(1) != '*') {
    return false;
  }
  const std::size_t end = text_.find("*/", position_ + 2);
  if (end == std::string_view::npos) {
    failAt(line_, "this comment is never closed");
  }
  line_ += std::ranges::count(text_.substr(position_, end - position_), '\n');
  position_ = end + 2;
  return true;
}

void Lexer::skipString() {
  for (++position_; ahead() != '"'; position_ += ahead() == '\\' ? 2 : 1) {
    if (ahead() == '\n' || ahead() == '\0') {
      failAt(line_, "this string is never closed");
    }
  }
  ++position_;
}

void Lexer::skipNameCharacters() {
  while (isIn(kNameCharacters, ahead())) {
    ++position_;
  }
}

void Lexer::skipNumber() {
  while (isDigit(ahead()) || ahead() == '.') {
    ++position_;
  }
  if ((ahead() == 'e' || ahead() == 'E') && (ahead(1) == '+' || ahead(1) == '-')) {
    position_ += 2;
  }
  skipNameCharacters();
}

Token::Kind Lexer::scan() {
  const char first = ahead();
  if (position_ == text_.size()) {
    return Token::Kind::End;
  }
  if (isDigit(first)) {
    skipNumber();
    return Token::Kind::Number;
  }
  if (isIn(kNameCharacters, first) || (first == '%' && isIn(kNameCharacters, ahead(1)))) {
    ++position_;
    skipNameCharacters();
    return Token::Kind::Name;
  }
  if (first == '.' && isIn(kNameCharacters, ahead(1))) {
    ++position_;
    skipNameCharacters();
    while (ahead() == ':' && ahead(1) == ':') {
      position_ += 2;
      skipNameCharacters();
    }
    return Token::Kind::Dotted;
  }
  if (first == '"') {
    skipString();
    return Token::Kind::String;
  }
  if (!isIn(kPunctuation, first)) {
    failAt(line_, fmt::format("stray byte {:#04x}", static_cast<unsigned char>(first)));
  }
  position_ += isTwoCharacterOperator(first, ahead(1)) ? 2 : 1;
  return Token::Kind::Punctuation;
}

void Lexer::advance() {
  skipSpace();
  const std::size_t start = position_;
  token_.line = line_;
  token_.kind = scan();
  token_.text = text_.substr(start, position_ - start);
}

}  // namespace drylaunch::ptx

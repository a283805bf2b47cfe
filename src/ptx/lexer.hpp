// Splits PTX text into tokens, with one token of look-ahead.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

namespace drylaunch::ptx {

// How deep scopes, expressions and initialisers may nest.
inline constexpr unsigned kMaxNesting = 200;

struct Token {
  enum class Kind : std::uint8_t {
    End,
    Name,    // add, %r1, $L__BB0_1, _
    Dotted,  // .reg, .shared::cta
    Number,
    String,  // with its quotes
    Punctuation,
  };
  Kind kind = Kind::End;
  std::string_view text;
  std::uint32_t line = 0;
};

// A stretch of the module's text, kept to be parsed later.
struct Excerpt {
  std::string_view text;
  std::uint32_t firstLine = 1;
};

[[noreturn]] void failAt(std::uint32_t line, std::string_view message);

// The content of a String token.
[[nodiscard]] std::string unquote(std::string_view text);

// Every method throws ParseError on what it does not expect.
class Lexer {
 public:
  explicit Lexer(Excerpt excerpt);

  [[nodiscard]] const Token& peek() const { return token_; }
  [[nodiscard]] bool at(Token::Kind kind) const { return token_.kind == kind; }
  [[nodiscard]] bool at(std::string_view text) const { return token_.text == text; }
  // Whether the next token is a dotted word that follows `text` with no space between.
  [[nodiscard]] bool atSuffixOf(std::string_view text) const;

  Token take();
  bool accept(std::string_view text);
  void expect(std::string_view text);
  std::string_view expectName();
  // A plain literal that fits 32 bits.
  std::uint32_t expectCount();
  // Takes tokens up to and including `text`.
  void skipPast(std::string_view text);
  // At `{`: passes the matching `}` without making tokens, and returns what lies between.
  Excerpt skipBlock();

  [[noreturn]] void fail(std::string_view message) const;
  [[noreturn]] void failExpecting(std::string_view what) const;

 private:
  [[nodiscard]] char ahead(std::size_t distance = 0) const;
  void skipSpace();
  bool skipComment();
  void skipString();
  void skipNameCharacters();
  void skipNumber();
  Token::Kind scan();
  void advance();

  std::string_view text_;
  std::size_t position_ = 0;
  std::uint32_t line_;
  Token token_;
};

}  // namespace drylaunch::ptx

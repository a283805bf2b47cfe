#include "analyze/frontend/launch_brackets.hpp"

#include <clang/Lex/Lexer.h>

#include <algorithm>
#include <vector>

namespace drylaunch::analyze {

std::string withJoinedLaunchBrackets(std::string text) {
  struct Word {
    std::size_t offset = 0;
    std::string spelling;
  };
  const clang::LangOptions options;
  clang::Lexer lexer({}, options, text.data(), text.data(), text.data() + text.size());
  std::vector<Word> words;
  for (clang::Token token; lexer.LexFromRawLexer(token), token.isNot(clang::tok::eof);) {
    const std::size_t offset = lexer.getBufferLocation() - text.data() - token.getLength();
    words.push_back({offset, text.substr(offset, token.getLength())});
  }
  const auto join = [&](const Word& pair, const Word& third) {
    const std::size_t gap = pair.offset + pair.spelling.size();
    if (text.find_first_not_of(" \t", gap) == third.offset)
      std::swap(text[gap], text[third.offset]);
  };
  bool isOpen = false;
  for (std::size_t index = 1; index + 2 < words.size(); ++index) {
    const std::string three = words[index].spelling + ' ' + words[index + 1].spelling;
    const bool opens = three == "<< <" && words[index - 1].spelling != "operator";
    const bool closes = isOpen && three == ">> >" && words[index + 2].spelling == "(";
    if (!opens && !closes) continue;
    join(words[index], words[index + 1]);
    isOpen = opens;
  }
  return text;
}

}  // namespace drylaunch::analyze

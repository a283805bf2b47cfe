// Reads names out of the user's source, without a parser. It only ever improves the wording of a
// finding, so where it cannot make sense of the text it answers with nothing.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "findings/finding.hpp"

namespace drylaunch::host {

// Blanks out comments and what is inside quotes; every other character keeps its place.
[[nodiscard]] std::string codeOnly(std::string_view text);

// The code of a file up to the end of a line, and that of the statements that start on the line.
[[nodiscard]] std::string_view codeThrough(const Location& location);
[[nodiscard]] std::string_view statementsAt(const Location& location);
// Of the first character on the line that is not blank; 0 if the source is not at hand.
[[nodiscard]] std::uint32_t firstColumnOf(const Location& location);

// Trimmed, and with each run of white space as one blank.
[[nodiscard]] std::string tidy(std::string_view text);
[[nodiscard]] std::vector<std::size_t> positionsOfWord(std::string_view text,
                                                       std::string_view word);
[[nodiscard]] inline bool hasWord(std::string_view text, std::string_view word) {
  return !positionsOfWord(text, word).empty();
}
// What stands between the separators in the brackets that open at `open`.
[[nodiscard]] std::vector<std::string> splitBrackets(std::string_view text, std::size_t open,
                                                     char separator = ',');

struct Call {
  std::size_t position = 0;
  std::vector<std::string> arguments;
};
[[nodiscard]] std::vector<Call> callsTo(std::string_view text, std::string_view function);

// `reinterpret_cast<void**>(&(a.b))` gives `&a.b`.
[[nodiscard]] std::string withoutCasts(std::string_view expression);
// The variable that gets the value of the expression at `position`; "return" if it is returned.
[[nodiscard]] std::string receiverOf(std::string_view text, std::size_t position);
// What is declared with arguments, or has a member called: `a` and `b` in `vector<int> a(n), b(n);`
// and `a` in `a.resize(n);`.
[[nodiscard]] std::vector<std::string> objectsIn(std::string_view statement);

// A variable, then members by name and dereferences as empty steps: `p->a[i]` is p, "", a, "".
struct AccessPath {
  std::string root;
  std::vector<std::string> steps;
};
[[nodiscard]] std::optional<AccessPath> parsePath(std::string_view text);
// Every longest path in the text that is not called, without its leading stars.
[[nodiscard]] std::vector<std::string> pathsIn(std::string_view text);

}  // namespace drylaunch::host

// Output as people paste it: wrapped anywhere, with curly or lost quotes and lost underscores.
//
// So matching is done on its skeleton, which is the text in lower case without spaces, quotes and
// underscores. Each character of the skeleton knows its place in the text.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace drylaunch::explain {

using Captures = std::map<std::string, std::string>;

struct Match {
  std::size_t begin = 0;  // in the text
  std::size_t end = 0;
  Captures captures;
};

[[nodiscard]] std::string skeletonOf(std::string_view text);

class PastedText {
 public:
  // Undoes terminal colours, HTML entities, curly quotes, UTF-16 and the prefixes of quoted lines.
  explicit PastedText(std::string_view bytes);

  [[nodiscard]] const std::string& text() const { return text_; }
  [[nodiscard]] const std::string& skeleton() const { return skeleton_; }
  [[nodiscard]] std::string_view lineAround(std::size_t offset) const;

  // A pattern is words with holes, and matches whole words only. `{name}` captures what stands
  // there: up to the next words or, at either end, one word or quotation. `{}` skips a few lines.
  [[nodiscard]] std::vector<Match> find(std::string_view pattern) const;

 private:
  struct Piece;

  [[nodiscard]] bool matchAt(std::size_t start, const std::vector<Piece>& pieces,
                             Match& match) const;
  [[nodiscard]] bool continuesWord(std::size_t first) const;
  [[nodiscard]] std::string wordAfter(std::size_t offset) const;
  [[nodiscard]] std::string wordBefore(std::size_t offset) const;

  std::string text_;
  std::string skeleton_;
  std::vector<std::uint32_t> places_;
};

}  // namespace drylaunch::explain

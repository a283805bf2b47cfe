// Source that lives inside other files, such as a kernel in a host's strings.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "analyze/frontend/reading.hpp"

namespace drylaunch::analyze {

class MappedText {
 public:
  // `offsets` says where in `file` each character is written. If it is empty, findings in this
  // piece are put at `fallback`, and have no fix.
  void append(std::string_view text, const std::string& file,
              std::span<const std::uint32_t> offsets, const Location& fallback);
  // The whole of a file. False if it cannot be read.
  [[nodiscard]] bool appendFile(const std::string& file);

  [[nodiscard]] const std::string& text() const { return text_; }

  // Reads the text as `source` says, as if it were a file beside `source.path`. All locations and
  // edits in the analysis and the kernels are those of the real files.
  [[nodiscard]] Reading read(Source source) const;

 private:
  struct Piece {
    std::size_t start = 0;
    std::string file;
    std::vector<std::uint32_t> offsets;
    Location fallback;
  };

  [[nodiscard]] const Piece& pieceAt(std::size_t offset) const;
  [[nodiscard]] Location placeOf(const Location& inText) const;
  [[nodiscard]] std::optional<Edit> editOf(const Edit& inText) const;
  void move(Diagnosis& diagnosis, const std::string& name) const;

  std::string text_;
  std::vector<Piece> pieces_;
  std::map<std::string, std::string> files_;  // their bytes, by name
};

}  // namespace drylaunch::analyze

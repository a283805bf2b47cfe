#include "analyze/embedded/mapped_text.hpp"

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <numeric>

namespace drylaunch::analyze {
namespace {

constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
constexpr std::uintmax_t kLargestFile = std::uintmax_t{16} << 20;

std::optional<std::string> bytesOfFile(const std::string& file) {
  std::error_code error;
  const std::uintmax_t size = std::filesystem::file_size(file, error);
  std::ifstream stream;
  if (!error && size <= kLargestFile) stream.open(file, std::ios::binary);
  if (!stream.is_open()) return std::nullopt;
  return std::string(std::istreambuf_iterator<char>(stream), {});
}

std::size_t offsetIn(std::string_view text, const Location& place) {
  std::size_t start = 0;
  for (std::uint32_t line = 1; line < place.line; ++line) start = text.find('\n', start) + 1;
  return std::min(start + std::max(place.column, 1U) - 1, text.size() - 1);
}

Location placeIn(const std::string& file, std::string_view bytes, std::size_t offset) {
  std::string_view before = bytes.substr(0, offset);
  if (before.starts_with(kByteOrderMark)) before.remove_prefix(kByteOrderMark.size());
  return {file, static_cast<std::uint32_t>(std::ranges::count(before, '\n') + 1),
          static_cast<std::uint32_t>(before.size() - (before.rfind('\n') + 1) + 1)};
}

}  // namespace

void MappedText::append(std::string_view text, const std::string& file,
                        std::span<const std::uint32_t> offsets, const Location& fallback) {
  if (text.empty()) return;
  Piece piece{text_.size(), file, {offsets.begin(), offsets.end()}, fallback};
  if (!offsets.empty() && !files_.contains(file)) files_[file] = bytesOfFile(file).value_or("");
  if (offsets.size() < text.size() || std::ranges::max(offsets) >= files_[file].size()) {
    piece.offsets.clear();
  }
  pieces_.push_back(std::move(piece));
  text_ += text;
}

bool MappedText::appendFile(const std::string& file) {
  const std::optional<std::string> bytes = bytesOfFile(file);
  if (!bytes) return false;
  const std::size_t start = bytes->starts_with(kByteOrderMark) ? kByteOrderMark.size() : 0;
  std::vector<std::uint32_t> offsets(bytes->size() - start);
  std::iota(offsets.begin(), offsets.end(), start);
  files_[file] = *bytes;
  append(std::string_view(*bytes).substr(start), file, offsets, {file});
  return true;
}

const MappedText::Piece& MappedText::pieceAt(std::size_t offset) const {
  return *std::prev(std::ranges::upper_bound(pieces_, offset, {}, &Piece::start));
}

Location MappedText::placeOf(const Location& inText) const {
  const std::size_t offset = offsetIn(text_, inText);
  const Piece& piece = pieceAt(offset);
  if (piece.offsets.empty()) return piece.fallback;
  return placeIn(piece.file, files_.at(piece.file), piece.offsets[offset - piece.start]);
}

std::optional<Edit> MappedText::editOf(const Edit& inText) const {
  if (inText.offset >= text_.size()) return std::nullopt;
  const Piece& piece = pieceAt(inText.offset);
  if (piece.offsets.empty()) return std::nullopt;
  const std::string& bytes = files_.at(piece.file);
  const std::uint32_t begin = piece.offsets[inText.offset - piece.start];
  // What is replaced must stand in the file just as it does in the text.
  if (bytes.compare(begin, inText.length, text_, inText.offset, inText.length) != 0 ||
      inText.replacement.find_first_of("\"\\") != std::string::npos) {
    return std::nullopt;
  }
  // New line ends are written as the piece writes its own.
  const std::size_t sample = text_.find('\n', piece.start);
  std::string lineEnd = " ";
  if (sample != std::string::npos && &pieceAt(sample) == &piece) {
    lineEnd = bytes[piece.offsets[sample - piece.start]] == '\\' ? "\\n" : "\n";
  }
  Edit edit{piece.file, begin, inText.length, {}};
  for (const char character : inText.replacement) {
    edit.replacement += character == '\n' ? lineEnd : std::string(1, character);
  }
  return edit;
}

void MappedText::move(Diagnosis& diagnosis, const std::string& name) const {
  const auto place = [&](Location& location) {
    if (location.file == name) location = placeOf(location);
  };
  Finding& finding = diagnosis.finding;
  finding.key.clear();  // it may name the text's own lines
  place(finding.location);
  for (Related& related : finding.related) place(related.location);
  for (CallFrame& frame : finding.callChain) place(frame.location);
  for (Edit& edit : diagnosis.fix) {
    if (edit.file != name) continue;
    const std::optional<Edit> moved = editOf(edit);
    if (!moved) return diagnosis.fix.clear();
    edit = *moved;
  }
}

Reading MappedText::read(Source source) const {
  Reading reading;
  reading.whole = true;
  if (text_.empty()) return reading;
  const std::string name = source.path += ".embedded";
  source.text = text_;
  reading = readSource(source);

  Analysis& analysis = reading.analysis;
  for (Diagnosis& diagnosis : analysis.diagnoses) move(diagnosis, name);
  for (Diagnosis& diagnosis : analysis.compileErrors) move(diagnosis, name);
  const auto place = [&](Location& location) {
    if (location.file == name) location = placeOf(location);
  };
  for (Incomplete& gap : analysis.incomplete) place(gap.location);
  for (Incomplete& gap : analysis.unread) place(gap.location);
  for (KernelSignature& kernel : reading.kernels) {
    place(kernel.location);
    for (KernelParameter& parameter : kernel.parameters) place(parameter.span.location);
  }
  std::erase(analysis.files, name);
  for (const auto& [file, bytes] : files_) analysis.files.push_back(file);
  return reading;
}

}  // namespace drylaunch::analyze

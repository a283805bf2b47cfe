#include "explain/pasted_text.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <span>

#include "findings/source_file.hpp"
#include "findings/wording.hpp"

namespace drylaunch::explain {
namespace {

constexpr std::size_t kNone = std::string_view::npos;
constexpr std::size_t kLongestCapture = 160;
constexpr std::size_t kLongestGap = 400;
constexpr std::size_t kMostMatches = 100;
constexpr std::string_view kSpace = " \t\n";
constexpr std::string_view kQuotes = "'\"`";

constexpr auto kRepairs = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"\r\n", "\n"},  {"\r", "\n"},     {"\u201C", "\""}, {"\u201D", "\""}, {"\u201E", "\""},
    {"\u2018", "'"}, {"\u2019", "'"},  {"\u00AB", "\""}, {"\u00BB", "\""}, {"\u00A0", " "},
    {"\u2013", "-"}, {"\u2014", "--"}, {"\u2212", "-"},  {"\u200B", ""},   {"\uFEFF", ""},
    {"&lt;", "<"},   {"&gt;", ">"},    {"&quot;", "\""}, {"&#39;", "'"},   {"&amp;", "&"},
    {"&nbsp;", " "}, {"&#x27;", "'"},  {"<br>", "\n"},   {"\\*", "*"},     {"\\_", "_"},
    {"\\\"", "\""},  {"\xFF\xFE", ""}, {"\xFE\xFF", ""},
});

bool isAmong(char character, std::string_view set) { return set.find(character) != kNone; }

bool isAlphanumeric(char character) { return character != '_' && isNameCharacter(character); }

bool isInSkeleton(char character) {
  return !isAmong(character, kSpace) && !isAmong(character, kQuotes) && character != '_';
}

// Visual Studio starts each line with "1>", and mail with "> ".
std::size_t prefixLength(std::string_view line) {
  const std::size_t digits = std::min(line.find_first_not_of("0123456789"), line.size());
  return digits <= 3 && line.substr(digits).starts_with('>') ? digits + 1 : 0;
}

std::size_t colourLength(std::string_view rest) {
  if (!rest.starts_with("\033[")) return 0;
  return std::min(rest.find_first_not_of("0123456789;", 2), rest.size() - 1) + 1;
}

std::string repaired(std::string_view bytes) {
  std::string narrow(bytes);
  std::erase(narrow, '\0');
  std::string text;
  for (std::string_view rest = narrow; !rest.empty();) {
    std::size_t used = colourLength(rest);
    if (used == 0 && (text.empty() || text.back() == '\n')) used = prefixLength(rest);
    if (used == 0) {
      const auto* repair = isNameCharacter(rest.front())
                               ? kRepairs.end()
                               : std::ranges::find_if(kRepairs, [&](auto pair) {
                                   return rest.starts_with(pair.first);
                                 });
      text += repair != kRepairs.end() ? repair->second : rest.substr(0, 1);
      used = repair != kRepairs.end() ? repair->first.size() : 1;
    }
    rest.remove_prefix(used);
  }
  return text;
}

// On one line, without its quotes, and with a symbol demangled.
std::string tidied(std::string_view capture) {
  std::string text;
  for (const char character : capture) {
    const bool isSpace = isAmong(character, kSpace);
    if (isAmong(character, kQuotes) || (isSpace && (text.empty() || text.back() == ' '))) continue;
    text += isSpace ? ' ' : character;
  }
  return demangled(trimmed(text));
}

bool isInWord(char character) {
  return isNameCharacter(character) || isAmong(character, "./\\+-#");
}

}  // namespace

// Words, and the hole before them if there is one.
struct PastedText::Piece {
  bool hasHole = false;
  std::string hole;
  std::string words;
};

std::string skeletonOf(std::string_view text) {
  std::string skeleton;
  for (const char character : text) {
    if (!isInSkeleton(character)) continue;
    skeleton += static_cast<char>(std::tolower(static_cast<unsigned char>(character)));
  }
  return skeleton;
}

PastedText::PastedText(std::string_view bytes)
    : text_(repaired(bytes)), skeleton_(skeletonOf(text_)) {
  for (std::uint32_t place = 0; place < text_.size(); ++place) {
    if (isInSkeleton(text_[place])) places_.push_back(place);
  }
}

std::string_view PastedText::lineAround(std::size_t offset) const {
  const std::size_t begin = text_.rfind('\n', offset) + 1;
  return std::string_view(text_).substr(begin, text_.find('\n', begin) - begin);
}

std::vector<Match> PastedText::find(std::string_view pattern) const {
  std::vector<Piece> pieces(1);
  for (std::size_t index = 0; index < pattern.size(); ++index) {
    const std::string_view name = nameAt(pattern, index + 1);
    if (pattern[index] == '{' && pattern.substr(index + 1 + name.size()).starts_with('}')) {
      if (index > 0) pieces.emplace_back();
      pieces.back() = {true, std::string(name), {}};
      index += name.size() + 1;
    } else {
      pieces.back().words += skeletonOf(pattern.substr(index, 1));
    }
  }
  std::vector<Match> matches;
  const std::string& first = pieces.front().words;
  for (auto start = skeleton_.find(first); start != kNone && matches.size() < kMostMatches;
       start = skeleton_.find(first, start + 1)) {
    if (Match match; matchAt(start, pieces, match)) matches.push_back(std::move(match));
  }
  return matches;
}

bool PastedText::matchAt(std::size_t start, const std::vector<Piece>& pieces, Match& match) const {
  const Piece& first = pieces.front();
  if (continuesWord(start)) return false;
  std::size_t end = start + first.words.size();
  for (const Piece& piece : std::span(pieces).subspan(1)) {
    const std::size_t from = places_[end - 1] + 1;
    if (piece.words.empty()) {
      match.captures[piece.hole] = wordAfter(from);
      if (match.captures[piece.hole].empty()) return false;
      break;
    }
    const std::size_t reach = piece.hole.empty() ? kLongestGap : kLongestCapture;
    const std::string_view ahead =
        std::string_view(skeleton_).substr(end, reach + piece.words.size());
    const std::size_t length = ahead.find(piece.words);
    // The opening words again would start another message.
    if (length == kNone || ahead.substr(0, length).find(first.words) != kNone) return false;
    if (!piece.hole.empty()) {
      std::string_view capture = std::string_view(text_).substr(from, places_[end + length] - from);
      if (length == 0 || std::ranges::count(capture, '\n') > 2) return false;
      match.captures[piece.hole] = tidied(capture);
    }
    end += length + piece.words.size();
  }
  if (continuesWord(end)) return false;
  match.begin = places_[start];
  match.end = places_[end - 1] + 1;
  if (first.hasHole) match.captures[first.hole] = wordBefore(match.begin);
  return !first.hasHole || !match.captures[first.hole].empty();
}

// Whether this character of the skeleton and the one before it belong to one word of the text.
bool PastedText::continuesWord(std::size_t first) const {
  if (first == 0 || first >= skeleton_.size()) return false;
  return isAlphanumeric(skeleton_[first - 1]) && isAlphanumeric(skeleton_[first]) &&
         text_.find_first_not_of('_', places_[first - 1] + 1) == places_[first];
}

std::string PastedText::wordAfter(std::size_t offset) const {
  std::string_view rest = std::string_view(text_).substr(offset, 2 * kLongestCapture);
  rest.remove_prefix(std::min(rest.find_first_not_of(kSpace), rest.size()));
  if (!rest.empty() && isAmong(rest.front(), kQuotes)) {
    const std::size_t closing = rest.find_first_of(kQuotes, 1);
    if (closing != kNone) return tidied(rest.substr(0, closing));
    rest.remove_prefix(1);
  }
  return tidied({rest.begin(), std::ranges::find_if_not(rest, isInWord)});
}

std::string PastedText::wordBefore(std::size_t offset) const {
  const std::size_t from = offset - std::min(offset, 2 * kLongestCapture);
  std::string_view before = trimmed(std::string_view(text_).substr(from, offset - from));
  if (!before.empty() && isAmong(before.back(), kQuotes)) {
    before.remove_suffix(1);
    const std::size_t opening = before.find_last_of(kQuotes);
    if (opening != kNone) return tidied(before.substr(opening));
  }
  return tidied({std::find_if_not(before.rbegin(), before.rend(), isInWord).base(), before.end()});
}

}  // namespace drylaunch::explain

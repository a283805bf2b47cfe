#include "explain/explanation.hpp"

#include <algorithm>
#include <utility>

#include "explain/status_numbers.hpp"

namespace drylaunch::explain {
namespace {

constexpr std::size_t kLongestQuote = 150;

// Underscores count here, since they tell Fortran's names from C's.
std::string comparable(std::string_view text) {
  std::string marked(text);
  std::ranges::replace(marked, '_', '~');
  return skeletonOf(marked);
}

bool satisfies(const Match& match, const Condition& condition) {
  const auto capture = match.captures.find(std::string(condition.capture));
  if (capture == match.captures.end()) return false;
  const std::string value = comparable(capture->second) + '$';
  // Some linkers put underscores before every name.
  const std::string spellings = '^' + value + '^' + value.substr(value.find_first_not_of('~'));
  return std::ranges::any_of(condition.holds, [&](std::string_view part) {
    return spellings.find(comparable(part)) != std::string::npos;
  });
}

class Reader {
 public:
  explicit Reader(std::string_view output)
      : pasted_(output), aboutGpus_(isAboutGpus(pasted_.text())), claimed_(pasted_.text().size()) {}

  std::vector<Explanation> read() {
    for (const Entry& entry : allEntries()) consider(entry);
    const auto isStatus = [](const Explanation& found) { return found.entry->status.has_value(); };
    // A name or a description is surer than a number, which may be an old toolkit's.
    if (std::ranges::none_of(found_, isStatus)) addStatusNumbers();
    dropConsequences();
    std::ranges::stable_sort(found_, {},
                             [](const Explanation& found) { return found.match.begin; });
    return std::move(found_);
  }

 private:
  [[nodiscard]] std::vector<Match> matchesOf(const Patterns& patterns) const {
    std::vector<Match> matches;
    for (const std::string_view pattern : patterns) {
      std::ranges::move(pasted_.find(pattern), std::back_inserter(matches));
    }
    return matches;
  }

  [[nodiscard]] std::vector<Match> matchesOf(const Entry& entry) const {
    std::vector<Match> matches = matchesOf(entry.says);
    for (Match& match : matchesOf(entry.saysOfGpu)) {
      const std::string phrase =
          skeletonOf(pasted_.text().substr(match.begin, match.end - match.begin));
      const bool isAlone = pasted_.skeleton() == phrase || pasted_.skeleton() == "error:" + phrase;
      if (aboutGpus_ || isAlone) matches.push_back(std::move(match));
    }
    if (entry.status) {
      // PyCUDA and PyOpenCL leave out the prefix: "clFinish failed: INVALID_VALUE".
      const std::string_view name = entry.status->names.back();
      const std::string_view prefix = entry.status->number < 0 ? "CL_" : "CUDA_ERROR_";
      const std::string pattern =
          "failed: " + std::string(name.substr(name.starts_with(prefix) ? prefix.size() : 0));
      for (Match& match : pasted_.find(pattern)) {
        if (followsCall(match, entry.status->number < 0)) matches.push_back(std::move(match));
      }
    }
    std::erase_if(matches, [&](const Match& match) {
      return !std::ranges::all_of(
          entry.where, [&](const Condition& condition) { return satisfies(match, condition); });
    });
    std::ranges::stable_sort(matches, {}, &Match::begin);
    return matches;
  }

  // Whether the word before the match is a call of the one API or the other.
  [[nodiscard]] bool followsCall(const Match& match, bool ofOpenCl) const {
    const std::string& text = pasted_.text();
    const std::size_t end = text.find_last_not_of(" \n", match.begin - 1);
    if (match.begin == 0 || end == std::string::npos) return false;
    const bool isCuda = text.compare(text.find_last_of(" \n", end) + 1, 2, "cu") == 0;
    return ofOpenCl ? !isCuda && aboutGpus_ && pasted_.skeleton().find("cl") != std::string::npos
                    : isCuda;
  }

  void consider(const Entry& entry) {
    const std::vector<Match> matches = matchesOf(entry);
    if (matches.empty() || !matchesOf(entry.without).empty()) return;
    Captures context;
    for (const Patterns& patterns : entry.with) {
      std::vector<Match> elsewhere = matchesOf(patterns);
      if (elsewhere.empty()) return;
      for (Match& match : elsewhere) context.merge(match.captures);
    }
    bool isFirst = true;
    for (Match match : matches) {
      if (!claim(match) || !std::exchange(isFirst, false)) continue;
      match.captures.merge(context);
      add(entry, match, false);
    }
  }

  // Words that one entry has explained are no longer there for another.
  bool claim(const Match& match) {
    const auto begin = claimed_.begin() + static_cast<std::ptrdiff_t>(match.begin);
    const auto end = claimed_.begin() + static_cast<std::ptrdiff_t>(match.end);
    if (std::find(begin, end, true) != end) return false;
    std::fill(begin, end, true);
    return true;
  }

  void add(const Entry& entry, const Match& match, bool byFormerNumber) {
    if (std::ranges::count(found_, &entry, &Explanation::entry) > 0) return;
    std::string_view line = pasted_.lineAround(match.begin);
    const std::size_t column = pasted_.text().data() + match.begin - line.data();
    const std::size_t cut =
        line.size() > kLongestQuote ? column - std::min(column, kLongestQuote / 4) : 0;
    line.remove_prefix(cut);
    const std::string quote = (cut > 0 ? "..." : "") + std::string(line.substr(0, kLongestQuote)) +
                              (line.size() > kLongestQuote ? "..." : "");
    found_.push_back({&entry, match, quote, byFormerNumber});
  }

  void addStatusNumbers() {
    for (const auto& [number, offset] : statusNumbersIn(pasted_)) {
      if (claimed_[offset]) continue;
      for (const bool former : {false, true}) {
        for (const Entry& entry : allEntries()) {
          if (!entry.status) continue;
          if (former ? entry.status->formerNumber == number : entry.status->number == number) {
            add(entry, {offset, offset, {}}, former);
          }
        }
      }
    }
  }

  void dropConsequences() {
    Patterns hidden;
    for (const Explanation& found : found_) {
      hidden.insert(hidden.end(), found.entry->hides.begin(), found.entry->hides.end());
    }
    std::erase_if(found_, [&](const Explanation& found) {
      return std::ranges::find_first_of(found.entry->groups, hidden) != found.entry->groups.end();
    });
    const auto isWeak = [](const Explanation& found) { return found.entry->weak; };
    if (!std::ranges::all_of(found_, isWeak)) std::erase_if(found_, isWeak);
  }

  PastedText pasted_;
  bool aboutGpus_;
  std::vector<bool> claimed_;
  std::vector<Explanation> found_;
};

}  // namespace

std::vector<Explanation> explanationsFor(std::string_view output) { return Reader(output).read(); }

}  // namespace drylaunch::explain

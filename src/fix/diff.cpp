// Fixes change few lines, so after each difference the nearest pair of equal lines is taken. The
// diff is always right, but not always the shortest.
#include "fix/diff.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <span>
#include <vector>

namespace drylaunch::fix {
namespace {

using Lines = std::span<const std::string_view>;

constexpr std::size_t kContext = 3;

struct Row {
  char mark;  // ' ', '-' or '+'
  std::string_view line;
};

// Each keeps its line end.
std::vector<std::string_view> linesOf(std::string_view text) {
  std::vector<std::string_view> lines;
  for (; !text.empty(); text.remove_prefix(lines.back().size())) {
    lines.push_back(text.substr(0, std::min(text.find('\n'), text.size() - 1) + 1));
  }
  return lines;
}

// How many lines to remove and to add before both sides agree again.
std::pair<std::size_t, std::size_t> differenceAtFront(Lines before, Lines after) {
  for (std::size_t total = 0; total < before.size() + after.size(); ++total) {
    for (std::size_t removed = 0; removed <= total && removed < before.size(); ++removed) {
      const std::size_t added = total - removed;
      if (added < after.size() && before[removed] == after[added]) return {removed, added};
    }
  }
  return {before.size(), after.size()};
}

std::vector<Row> rowsOf(Lines before, Lines after) {
  std::vector<Row> rows;
  while (!before.empty() || !after.empty()) {
    auto [removed, added] = differenceAtFront(before, after);
    for (const std::string_view line : before.first(removed)) rows.push_back({'-', line});
    for (const std::string_view line : after.first(added)) rows.push_back({'+', line});
    if (removed + added == 0) {
      rows.push_back({' ', before.front()});
      removed = added = 1;
    }
    before = before.subspan(removed);
    after = after.subspan(added);
  }
  return rows;
}

// The lines of one side, which are those without the other side's mark.
std::string rangeOf(std::span<const Row> rows, std::size_t begin, std::size_t end, char otherMark) {
  const std::size_t earlier = begin - std::ranges::count(rows.first(begin), otherMark, &Row::mark);
  const std::size_t count =
      end - begin - std::ranges::count(rows.subspan(begin, end - begin), otherMark, &Row::mark);
  return fmt::format("{},{}", count == 0 ? earlier : earlier + 1, count);
}

}  // namespace

std::string unifiedDiff(const std::string& path, std::string_view before, std::string_view after) {
  if (before == after) return {};
  const std::vector<Row> rows = rowsOf(linesOf(before), linesOf(after));
  // The tab tells `patch` where a name with spaces ends.
  std::string text = fmt::format("--- {0}{1}\n+++ {0}{1}\n", path,
                                 path.find(' ') == std::string::npos ? "" : "\t");
  for (std::size_t first = 0; first < rows.size(); ++first) {
    if (rows[first].mark == ' ') continue;
    std::size_t last = first;
    for (std::size_t next = first; next < rows.size() && next <= last + 2 * kContext + 1; ++next) {
      if (rows[next].mark != ' ') last = next;
    }
    const std::size_t begin = first - std::min(first, kContext);
    const std::size_t end = std::min(last + 1 + kContext, rows.size());
    text += fmt::format("@@ -{} +{} @@\n", rangeOf(rows, begin, end, '+'),
                        rangeOf(rows, begin, end, '-'));
    for (const Row& row : std::span(rows).subspan(begin, end - begin)) {
      text += row.mark + std::string(row.line);
      if (!row.line.ends_with('\n')) text += "\n\\ No newline at end of file\n";
    }
    first = last;
  }
  return text;
}

}  // namespace drylaunch::fix

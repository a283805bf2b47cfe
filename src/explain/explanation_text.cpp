#include <fmt/core.h>

#include <algorithm>

#include "explain/explanation.hpp"
#include "findings/source_file.hpp"
#include "report/display.hpp"

namespace drylaunch::explain {
namespace {

constexpr std::size_t kWidth = 100;
constexpr std::size_t kMostLines = 64;
constexpr std::size_t kMostTitles = 8;

// `{name}` stands for a capture, and `{name=words}` gives the words if there is none.
std::string filledIn(std::string_view prose, const Captures& captures) {
  std::string text;
  for (std::size_t index = 0; index < prose.size(); ++index) {
    const std::string name(prose[index] == '{' ? nameAt(prose, index + 1) : "");
    const std::size_t closing = name.empty() ? std::string_view::npos : prose.find('}', index);
    const std::size_t nameEnd = index + 1 + name.size();
    if (closing == std::string_view::npos || (closing != nameEnd && prose[nameEnd] != '=')) {
      text += prose[index];
      continue;
    }
    const auto capture = captures.find(name);
    if (capture != captures.end()) {
      text += capture->second;
    } else {
      text += closing == nameEnd ? "..." : prose.substr(nameEnd + 1, closing - nameEnd - 1);
    }
    index = closing;
  }
  return report::printable(text);
}

// Code in backquotes is not broken, so that it can be copied.
std::string wrapped(std::string_view label, std::string_view prose) {
  std::string text(label);
  std::size_t column = label.size();
  while (!prose.empty()) {
    std::size_t length = 0;
    for (bool inCode = false; length < prose.size() && (inCode || prose[length] != ' '); ++length) {
      if (prose[length] == '`') inCode = !inCode;
    }
    if (column > label.size() && column + 1 + length > kWidth) {
      text += '\n' + std::string(label.size(), ' ');
      column = label.size();
    }
    text += ' ' + std::string(prose.substr(0, length));
    column += 1 + length;
    prose.remove_prefix(std::min(length + 1, prose.size()));
  }
  return text + '\n';
}

std::string titleOf(const Explanation& explanation) {
  const Entry& entry = *explanation.entry;
  std::string title = filledIn(entry.title, explanation.match.captures);
  if (explanation.byFormerNumber && entry.status && entry.status->formerNumber) {
    title += fmt::format(" ({} before CUDA 10.1)", *entry.status->formerNumber);
  }
  return title;
}

std::string textOf(const Explanation& explanation) {
  const Entry& entry = *explanation.entry;
  const Captures& captures = explanation.match.captures;
  std::string text = fmt::format("{}\n     | {}\n", titleOf(explanation),
                                 report::printable(trimmed(explanation.line)));
  text += wrapped("cause:", filledIn(entry.cause, captures));
  text += wrapped(" mend:", filledIn(entry.mend, captures));
  if (!entry.rule.empty()) text += fmt::format(" more: drylaunch explain {}\n", entry.rule);
  return text;
}

}  // namespace

std::string explanationsText(const std::vector<Explanation>& explanations) {
  std::string text;
  std::size_t shown = 0;
  for (; shown < explanations.size(); ++shown) {
    const std::string longer = text + (shown > 0 ? "\n" : "") + textOf(explanations[shown]);
    if (static_cast<std::size_t>(std::ranges::count(longer, '\n')) > kMostLines) break;
    text = longer;
  }
  if (shown == explanations.size()) return text;
  text += "\nMend those first, since later errors often follow from earlier ones. There is also:\n";
  const std::size_t listed = std::min(explanations.size(), shown + kMostTitles);
  for (; shown < listed; ++shown) text += "  " + titleOf(explanations[shown]) + '\n';
  if (listed < explanations.size())
    text += fmt::format("  and {} more\n", explanations.size() - listed);
  return text;
}

}  // namespace drylaunch::explain

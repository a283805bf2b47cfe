#include "analyze/rules/support/edits.hpp"

#include <fmt/core.h>

#include <fstream>

#include "findings/source_file.hpp"

namespace drylaunch::analyze {
namespace {

// The line of a file that holds a byte, split there.
struct SplitLine {
  std::string indentation;
  std::string before;
  std::string after;
};

SplitLine lineAround(const std::string& path, std::size_t offset) {
  std::ifstream file(path, std::ios::binary);
  std::size_t start = 0;
  std::string line;
  while (std::getline(file, line) && start + line.size() < offset) start += line.size() + 1;
  SplitLine split;
  if (line.ends_with('\r')) line.pop_back();
  split.indentation = line.substr(0, line.find_first_not_of(" \t"));
  split.before = line.substr(0, offset - start);
  split.after = line.substr(split.before.size());
  return split;
}

// Whether all that stands outside brackets is names, `.`, `->`, `::` and the given characters.
bool joinsOnlyBy(std::string_view text, std::string_view allowed) {
  for (std::size_t at = 0; at < text.size();) {
    if (text[at] == '(' || text[at] == '[') {
      at = afterBrackets(text, at);
    } else if (text.substr(at).starts_with("->") || text.substr(at).starts_with("::")) {
      at += 2;
    } else if (isNameCharacter(text[at]) || text[at] == '.' ||
               allowed.find(text[at]) != std::string_view::npos) {
      ++at;
    } else {
      return false;
    }
  }
  return true;
}

}  // namespace

std::optional<Edit> replaceSpan(const Span& span, std::string text) {
  if (!span.known() || !span.editable) return std::nullopt;
  return Edit{span.location.file, span.offset, static_cast<std::uint32_t>(span.text.size()),
              std::move(text)};
}

std::optional<Edit> insertBefore(const Span& statement, std::string_view text) {
  if (!statement.known() || !statement.editable) return std::nullopt;
  const SplitLine line = lineAround(statement.location.file, statement.offset);
  const std::string gap = line.before == line.indentation ? '\n' + line.indentation : " ";
  return Edit{statement.location.file, statement.offset, 0, fmt::format("{}{}", text, gap)};
}

std::optional<Edit> insertAfter(const Span& statement, std::string_view text) {
  if (!statement.known() || !statement.editable) return std::nullopt;
  const std::string& file = statement.location.file;
  const auto end = static_cast<std::uint32_t>(statement.offset + statement.text.size());
  const SplitLine line = lineAround(file, end);
  const std::string_view rest = trimmed(line.after);
  if (!rest.empty() && !rest.starts_with("//")) return Edit{file, end, 0, fmt::format(" {}", text)};
  return Edit{file, static_cast<std::uint32_t>(end + line.after.size()), 0,
              fmt::format("\n{}{}", lineAround(file, statement.offset).indentation, text)};
}

std::string asOperand(const Span& expression) {
  return joinsOnlyBy(expression.text, "") ? expression.text : fmt::format("({})", expression.text);
}

std::string timesSizeOf(const Span& count, const Type& element) {
  return fmt::format("{} * sizeof({})",
                     joinsOnlyBy(count.text, " *") ? count.text : asOperand(count), element.name);
}

}  // namespace drylaunch::analyze

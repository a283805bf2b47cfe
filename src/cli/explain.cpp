#include "cli/explain.hpp"

#include <fmt/core.h>

#include "findings/catalogue.hpp"
#include "toolchain/system.hpp"

namespace drylaunch::cli {
namespace {

// The marks on guilty lines are for the tests, but a reader needs to know the line too.
std::string forReading(std::string_view page) {
  std::string text;
  while (!page.empty()) {
    const std::string_view line = page.substr(0, page.find('\n'));
    page.remove_prefix(std::min(line.size() + 1, page.size()));
    const std::size_t mark = line.find("//~");
    if (line.starts_with("//@")) continue;
    text += line.substr(0, mark);
    if (mark != std::string_view::npos) text += fmt::format("// <-{}", line.substr(mark + 3));
    text += '\n';
  }
  return text;
}

}  // namespace

std::string explanationOf(std::string name) {
  if (const auto opening = name.find('['); opening != std::string::npos) {
    name = name.substr(opening + 1, name.find(']') - opening - 1);
  }
  std::vector<const Rule*> matches;
  for (const Rule& rule : allRules()) {
    if (rule.name == name) return forReading(rule.page);
    if (rule.name.find(name) != std::string_view::npos) matches.push_back(&rule);
  }
  if (matches.empty()) {
    throw toolchain::Refusal(fmt::format(
        "there is no rule `{}`; `drylaunch explain` lists them. Logs cannot be explained yet.",
        name));
  }
  if (matches.size() == 1) return forReading(matches.front()->page);
  std::string list;
  for (const Rule* rule : matches) list += fmt::format("{}\n    {}\n", rule->name, rule->summary());
  return list;
}

}  // namespace drylaunch::cli

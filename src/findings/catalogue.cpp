#include "findings/catalogue.hpp"

#include <algorithm>
#include <vector>

namespace drylaunch {

std::string Rule::summary() const {
  const auto start = page.find_first_not_of('\n', page.find('\n'));
  if (start == std::string_view::npos) return {};
  const auto end = std::min(page.find(".\n", start), page.find("\n\n", start));
  std::string sentence(page.substr(start, end == std::string_view::npos ? end : end - start));
  std::ranges::replace(sentence, '\n', ' ');
  return sentence + '.';
}

std::span<const Rule> allRules() {
  static const std::vector<Rule> rules = {
#include "rule_pages.inc"
  };
  return rules;
}

const Rule* findRule(std::string_view name) {
  const auto rules = allRules();
  const auto found = std::ranges::find(rules, name, &Rule::name);
  return found == rules.end() ? nullptr : &*found;
}

}  // namespace drylaunch

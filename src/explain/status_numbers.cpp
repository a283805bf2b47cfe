#include "explain/status_numbers.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>

#include "findings/source_file.hpp"

namespace drylaunch::explain {
namespace {

constexpr std::size_t kReach = 200;

constexpr auto kLeads = std::to_array<std::string_view>(
    {"error", "err", "errort", "code", "status", "result", "ret", "returned", "returns", "failed",
     "failure", "fails", "number", "num", "no", "with"});
// The last four of those only join a real lead to its number.
constexpr std::size_t kJoiners = 4;

bool isDigit(char character) { return character >= '0' && character <= '9'; }

bool holdsAny(std::string_view skeleton, std::initializer_list<std::string_view> words) {
  return std::ranges::any_of(
      words, [&](auto word) { return skeleton.find(word) != std::string_view::npos; });
}

// A name such as cuInit or clFinish.
bool namesCall(std::string_view text, std::string_view prefix) {
  for (auto found = text.find(prefix); found != std::string_view::npos;
       found = text.find(prefix, found + 1)) {
    const std::string_view rest = nameAt(text, found).substr(prefix.size());
    if ((found == 0 || !isNameCharacter(text[found - 1])) && rest.size() > 2 &&
        std::isupper(static_cast<unsigned char>(rest.front())) != 0) {
      return true;
    }
  }
  return false;
}

bool isAboutCuda(std::string_view text) {
  return namesCall(text, "cu") || holdsAny(skeletonOf(text), {"cuda", "gpu", ".cu:", ".cu("});
}

bool isAboutOpenCl(std::string_view text) {
  return namesCall(text, "cl") || text.find("CL_") != std::string_view::npos ||
         holdsAny(skeletonOf(text), {"opencl", "cl::", "clerror", "ndrange", "workgroup",
                                     "buildprogram", "kernelarg", "executekernel"});
}

// `before` is the skeleton of the line up to the number.
bool announcesStatus(std::string before) {
  if (holdsAny(before, {"make:", "make[", "exit", "errno", "signal"})) return false;
  for (int step = 0; step < 2; ++step) {
    while (!before.empty() && !isNameCharacter(before.back())) before.pop_back();
    const auto* lead =
        std::ranges::find_if(kLeads, [&](auto word) { return before.ends_with(word); });
    if (lead == kLeads.end()) return false;
    if (lead < kLeads.end() - kJoiners) return true;
    before.resize(before.size() - lead->size());
  }
  return false;
}

// "-54", "error -54" or "opencl -54" is all there is.
bool standsAlone(std::string_view before, std::string_view after) {
  if (before.size() + after.size() > kReach || !trimmed(after).empty()) return false;
  std::string words = skeletonOf(before);
  std::erase_if(words, [](char character) { return !isNameCharacter(character); });
  for (const std::string_view word : {"cuda", "opencl", "error", "status", "code"}) {
    if (words.starts_with(word)) words.erase(0, word.size());
  }
  return words.empty();
}

}  // namespace

bool isAboutGpus(std::string_view text) {
  return isAboutCuda(text) || isAboutOpenCl(text) ||
         holdsAny(skeletonOf(text), {"nvidia", "thrust", "kernellaunch", "launchfail"}) ||
         findName(text, "cu") != std::string_view::npos;
}

std::vector<StatusNumber> statusNumbersIn(const PastedText& pasted) {
  const std::string_view text = pasted.text();
  const bool aboutOpenCl = isAboutOpenCl(text);
  std::vector<StatusNumber> numbers;
  for (std::size_t offset = 0; offset < text.size(); ++offset) {
    const char previous = offset > 0 ? text[offset - 1] : ' ';
    if (isNameCharacter(previous) || previous == '-' || previous == '.') continue;
    int number = 0;
    const auto [end, error] = std::from_chars(text.data() + offset, text.end(), number);
    const std::string_view after(end, text.end());
    if (error != std::errc() || !nameAt(after, 0).empty() || after.starts_with("-D") ||
        (after.size() > 1 && after[0] == '.' && isDigit(after[1]))) {
      continue;
    }
    std::string_view before = text.substr(0, offset).substr(offset - std::min(offset, kReach));
    before.remove_prefix(before.rfind('\n') + 1);
    const std::string_view rest =
        after.substr(0, kReach).substr(0, after.substr(0, kReach).find('\n'));
    // Little else prints a negative number beside the name of an OpenCL call.
    const bool counts =
        number < 0 ? aboutOpenCl && (announcesStatus(skeletonOf(before)) || isAboutOpenCl(before) ||
                                     holdsAny(skeletonOf(before), {"error", "failed"}))
                   : number > 0 && announcesStatus(skeletonOf(before)) &&
                         (isAboutCuda(before) || isAboutCuda(rest));
    if (counts || standsAlone(text.substr(0, offset), after)) numbers.push_back({number, offset});
  }
  return numbers;
}

}  // namespace drylaunch::explain

#include "fix/edits.hpp"

#include <algorithm>
#include <span>

namespace drylaunch::fix {
namespace {

constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

bool isSame(const Edit& one, const Edit& other) {
  return one.offset == other.offset && one.length == other.length &&
         one.replacement == other.replacement;
}

bool overlaps(const Edit& one, const Edit& other) {
  return one.offset < other.offset + other.length && other.offset < one.offset + one.length;
}

bool endsLinesWithReturn(const std::string& text, std::size_t offset) {
  std::size_t end = text.find('\n', offset);
  if (end == std::string::npos) end = text.rfind('\n');
  return end != std::string::npos && end > 0 && text[end - 1] == '\r';
}

}  // namespace

bool EditSet::add(const std::vector<Edit>& fix) {
  std::vector<Edit> fresh;
  for (const Edit& edit : fix) {
    const auto file = byFile_.find(edit.file);
    const std::span<const Edit> held =
        file == byFile_.end() ? std::span<const Edit>() : file->second;
    if (std::ranges::any_of(held, [&](const Edit& other) { return isSame(edit, other); })) continue;
    // Within one fix, insertions at one place have an order; between fixes they have none.
    const auto clashes = [&](const Edit& other) {
      return overlaps(edit, other) || edit.offset == other.offset;
    };
    const auto contradicts = [&](const Edit& other) {
      return other.file == edit.file && overlaps(edit, other);
    };
    if (std::ranges::any_of(held, clashes) || std::ranges::any_of(fresh, contradicts)) return false;
    fresh.push_back(edit);
  }
  for (const Edit& edit : fresh) byFile_[edit.file].push_back(edit);
  return true;
}

std::string edited(const std::string& text, std::vector<Edit> edits) {
  std::ranges::stable_sort(edits, {},
                           [](const Edit& edit) { return std::pair(edit.offset, edit.length); });
  std::size_t copied = text.starts_with(kByteOrderMark) ? kByteOrderMark.size() : 0;
  std::string result = text.substr(0, copied);
  for (const Edit& edit : edits) {
    if (edit.offset > copied) result.append(text, copied, edit.offset - copied);
    const bool needsReturn = endsLinesWithReturn(text, edit.offset);
    for (const char character : edit.replacement) {
      if (character == '\n' && needsReturn && !result.ends_with('\r')) result += '\r';
      result += character;
    }
    copied = std::max<std::size_t>(copied, edit.offset + edit.length);
  }
  return result.append(text, copied);
}

}  // namespace drylaunch::fix

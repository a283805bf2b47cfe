#include "explain/entries.hpp"

#include <fmt/core.h>

#include <stdexcept>

namespace drylaunch::explain {
namespace {

struct DataFile {
  std::string_view name;
  std::string_view text;
};

void appendPieces(Patterns& pieces, std::string_view text, std::string_view separator) {
  while (!text.empty()) {
    const std::size_t end = std::min(text.find(separator), text.size());
    pieces.push_back(text.substr(0, end));
    text.remove_prefix(std::min(end + separator.size(), text.size()));
  }
}

void appendPatterns(Patterns& patterns, std::string_view text) {
  appendPieces(patterns, text, " | ");
}

void appendSentences(std::string& prose, std::string_view text) {
  if (!prose.empty()) prose += ' ';
  prose += text;
}

// "700 cudaErrorIllegalAddress CUDA_ERROR_ILLEGAL_ADDRESS".
Entry statusEntry(std::string_view heading) {
  Patterns words;
  appendPieces(words, heading, " ");
  Entry entry;
  entry.status = {std::stoi(std::string(words.at(0))), {words.begin() + 1, words.end()}, {}};
  entry.says = entry.status->names;
  entry.title = fmt::format("{} status {}: {}", entry.status->number < 0 ? "OpenCL" : "CUDA",
                            entry.status->number, words.at(1));
  if (words.size() > 2) entry.title += fmt::format(", {}", words[2]);
  return entry;
}

bool takeField(Entry& entry, std::string_view key, std::string_view value) {
  if (key == "says") {
    appendPatterns(entry.says, value);
  } else if (key == "gpu-says") {
    appendPatterns(entry.saysOfGpu, value);
  } else if (key == "with") {
    appendPatterns(entry.with.emplace_back(), value);
  } else if (key == "without") {
    appendPatterns(entry.without, value);
  } else if (const auto has = value.find(" has ");
             key == "where" && has != std::string_view::npos) {
    entry.where.push_back({value.substr(0, has), {}});
    appendPatterns(entry.where.back().holds, value.substr(has + 5));
  } else if (key == "formerly" && entry.status) {
    entry.status->formerNumber = std::stoi(std::string(value));
  } else if (key == "group" || key == "hides") {
    appendPieces(key == "group" ? entry.groups : entry.hides, value, " ");
  } else if (key == "weak") {
    entry.weak = true;
  } else if (key == "cause" || key == "mend") {
    appendSentences(key == "cause" ? entry.cause : entry.mend, value);
  } else if (key == "rule") {
    entry.rule = value;
  } else {
    return false;
  }
  return true;
}

std::vector<Entry> readEntries() {
  const std::vector<DataFile> files = {
#include "log_patterns.inc"
  };
  std::vector<Entry> entries;
  for (const DataFile& file : files) {
    Patterns lines;
    appendPieces(lines, file.text, "\n");
    for (const std::string_view line : lines) {
      const std::size_t colon = line.find(": ");
      if (line.starts_with("# ")) {
        entries.emplace_back().title = line.substr(2);
      } else if (line.starts_with("= ")) {
        entries.push_back(statusEntry(line.substr(2)));
      } else if (!line.empty() && !line.starts_with("//") &&
                 (entries.empty() || colon == std::string_view::npos ||
                  !takeField(entries.back(), line.substr(0, colon), line.substr(colon + 2)))) {
        throw std::logic_error(fmt::format("{}: cannot read `{}`", file.name, line));
      }
    }
  }
  return entries;
}

}  // namespace

const std::vector<Entry>& allEntries() {
  static const std::vector<Entry> entries = readEntries();
  return entries;
}

}  // namespace drylaunch::explain

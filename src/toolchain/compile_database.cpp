#include "toolchain/compile_database.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <nlohmann/json.hpp>

#include "findings/source_file.hpp"

namespace drylaunch::toolchain {
namespace {

using Words = std::vector<std::string>;

constexpr auto kMeaningfulHostFlags = std::to_array<std::string_view>(
    {"-D", "-U", "-pthread", "-fopenmp", "-fpermissive", "-fms-extensions", "-funsigned-char",
     "-fsigned-char", "-march=", "-mavx", "-msse", "-mssse", "-mfma", "-mf16c", "-mbmi"});

// CMake keeps nvcc's include folders in files of options.
Words withOptionFiles(const Words& words, const fs::path& folder) {
  Words all;
  for (std::size_t index = 0; index < words.size(); ++index) {
    const std::string& word = words[index];
    std::string name;
    if (word.starts_with('@')) name = word.substr(1);
    if (word.starts_with("--options-file=")) name = word.substr(word.find('=') + 1);
    if ((word == "--options-file" || word == "-optf") && index + 1 < words.size()) {
      name = words[++index];
    }
    const Words more =
        name.empty() ? Words{word} : shellWords(readFile(folder / name).value_or(""));
    all.insert(all.end(), more.begin(), more.end());
  }
  return all;
}

// nvcc hands these to a shell.
bool isHarmless(const std::string& word) {
  return std::ranges::all_of(word, [](char character) {
    return isNameCharacter(character) || character == '-' || character == '=' || character == ',';
  });
}

BuildOptions optionsIn(Words words, const fs::path& folder) {
  BuildOptions options;
  for (std::size_t index = 1; index < words.size();) {
    std::string& word = words[index];
    for (const std::string_view name : {"-isystem", "-iquote"}) {
      if (word.starts_with(name)) word.replace(0, name.size(), "-I");
    }
    if (word.starts_with("-Xnvcc") || word.starts_with("--nvcc-option")) word.clear();
    index += std::max<std::size_t>(options.takeOption(std::span(words).subspan(index)), 1);
  }
  for (std::string& path : options.includeFolders) path = (folder / path).lexically_normal();
  for (std::string& header : options.forcedIncludes) {
    if (fs::exists(folder / header)) header = (folder / header).lexically_normal();
  }
  options.hostCompiler.clear();
  std::erase_if(options.hostFlags, [](const std::string& flag) {
    return std::ranges::none_of(kMeaningfulHostFlags,
                                [&](auto start) { return flag.starts_with(start); });
  });
  if (!std::ranges::all_of(options.nvccFlags, isHarmless)) options.nvccFlags.clear();
  // nvcc 13 takes these no more, and reads such code as C++17.
  if (options.cxxStandard.ends_with("98") || options.cxxStandard.ends_with("0x")) {
    options.cxxStandard.clear();
  }
  return options;
}

}  // namespace

std::vector<std::string> shellWords(std::string_view command) {
  Words words;
  bool inWord = false;
  char quote = '\0';
  for (std::size_t index = 0; index < command.size(); ++index) {
    const char character = command[index];
    if (quote == '\0' && std::isspace(static_cast<unsigned char>(character)) != 0) {
      inWord = false;
      continue;
    }
    if (!std::exchange(inWord, true)) words.emplace_back();
    const char next = index + 1 < command.size() ? command[index + 1] : '\0';
    const bool escapes = quote == '\0' || (quote == '"' && std::string_view("\"\\$`").find(next) !=
                                                               std::string_view::npos);
    if (character == '\\' && next != '\0' && escapes) {
      words.back() += command[++index];
    } else if (quote == '\0' ? character == '"' || character == '\'' : character == quote) {
      quote = quote == '\0' ? character : '\0';
    } else {
      words.back() += character;
    }
  }
  return words;
}

std::vector<DatabaseEntry> readCompileDatabase(const fs::path& place) {
  const fs::path path = fs::is_directory(place) ? place / "compile_commands.json" : place;
  const std::optional<std::string> text = readFile(path);
  if (!text) {
    throw Refusal(fmt::format(
        "cannot read {}\nCMake writes it when given -DCMAKE_EXPORT_COMPILE_COMMANDS=ON.",
        path.native()));
  }
  const auto damaged = [&](std::string_view reason) {
    return Refusal(fmt::format("{} is not a list of compile commands: {}", path.native(), reason));
  };
  std::vector<DatabaseEntry> entries;
  try {
    const auto database = nlohmann::json::parse(*text);
    if (!database.is_array()) throw damaged("it holds no array");
    for (const nlohmann::json& entry : database) {
      const fs::path folder =
          fs::absolute(path).parent_path() / entry.at("directory").get<std::string>();
      const Words words = entry.contains("arguments")
                              ? entry.at("arguments").get<Words>()
                              : shellWords(entry.at("command").get<std::string>());
      entries.push_back({(folder / entry.at("file").get<std::string>()).lexically_normal(),
                         optionsIn(withOptionFiles(words, folder), folder)});
    }
  } catch (const nlohmann::json::exception& error) {
    const std::string_view reason = error.what();
    throw damaged(reason.substr(reason.find(']') + 2));
  }
  return entries;
}

}  // namespace drylaunch::toolchain

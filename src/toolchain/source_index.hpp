// Finds where the user declares a name, to explain a failed build. It reads text and does not
// parse, so it misses what macros make; nothing but notes and help depends on it.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "findings/finding.hpp"
#include "findings/source_file.hpp"

namespace drylaunch::toolchain {

struct Declaration {
  Location location;
  std::string specifiers;  // what stands before the name
  bool isDefinition = false;

  [[nodiscard]] bool has(std::string_view word) const;
};

[[nodiscard]] std::vector<Declaration> functionDeclarations(const SourceFile& source,
                                                            const std::string& path,
                                                            std::string_view name);

class SourceIndex {
 public:
  SourceIndex(std::vector<std::string> sources, std::vector<std::string> includeFolders);

  [[nodiscard]] const std::vector<std::string>& sources() const { return sources_; }
  [[nodiscard]] const SourceFile& file(const std::string& path);
  // In the sources and in the user's headers that they include.
  [[nodiscard]] std::vector<Declaration> declarationsOf(std::string_view function);
  // Definitions in source files that lie beside the sources but are not among them.
  [[nodiscard]] std::vector<Declaration> definitionsNearby(std::string_view function);
  // The line's first character, or `name` if it is there.
  [[nodiscard]] Location locate(const std::string& path, std::uint32_t line, std::string_view name);
  // Unknown if the user never writes the name.
  [[nodiscard]] Location firstMention(std::string_view name);

 private:
  [[nodiscard]] std::vector<std::string> sourcesAndHeaders();

  std::vector<std::string> sources_;
  std::vector<std::string> includeFolders_;
  std::map<std::string, SourceFile> files_;
};

// "outer::inner<int>(float)" gives "inner".
[[nodiscard]] std::string unqualifiedName(std::string_view function);

}  // namespace drylaunch::toolchain

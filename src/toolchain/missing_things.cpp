#include <fmt/core.h>

#include <algorithm>

#include "findings/known_names.hpp"
#include "toolchain/mistakes.hpp"
#include "toolchain/options.hpp"
#include "toolchain/system.hpp"

namespace drylaunch::toolchain {
namespace {

bool isHostOnlySource(const std::string& file) {
  return kindOfFile(file) == FileKind::Cxx || kindOfFile(file) == FileKind::C;
}

// Only gcc gives columns, so they tell that nvcc never saw the file.
bool isCudaGivenToGcc(const Clue& clue, const Finding& finding) {
  if (clue.diagnostic.location.column == 0 ||
      !std::ranges::any_of(clue.sources.sources(), isHostOnlySource)) {
    return false;
  }
  return (!clue.quoted.empty() && isCudaWord(clue.quoted[0])) ||
         contains(clue.sources.file(finding.location.file).codeLine(finding.location.line), "<<<");
}

std::string undefinedName(const Clue& clue) {
  if (clue.says(" is not a template") && clue.quoted.empty()) return clue.nameAtCaret;
  const bool undefined = (clue.says("identifier") && clue.says("is undefined")) ||
                         clue.says("was not declared") || clue.says(" undeclared") ||
                         clue.says("does not name a type") || clue.says("unknown type name");
  return undefined && !clue.quoted.empty() ? clue.quoted[0] : "";
}

void explainUndefined(const std::string& name, const Clue& clue, Finding& finding) {
  finding.rule = "build/undefined-name";
  finding.message = fmt::format("`{}` is not declared", name);
  finding.key = fmt::format("undefined {} {}", name, finding.location.file);
  const std::vector<Declaration> declarations = clue.sources.declarationsOf(name);
  const auto later = std::ranges::find_if(declarations, [&](const Declaration& declaration) {
    return declaration.location.file == finding.location.file &&
           declaration.location.line > finding.location.line;
  });
  if (later != declarations.end()) {
    finding.related.push_back({"it is declared here, after its use", later->location});
    finding.help = {"move it above its first use, or put a prototype there"};
  } else if (const std::string header = headerDeclaring(name); !header.empty()) {
    finding.key = fmt::format("undefined {} {}", header, finding.location.file);
    finding.help = {fmt::format("add `#include <{}>`", header)};
  } else if (clue.says("did you mean") && clue.quoted.size() >= 2) {
    finding.help = {fmt::format("did you mean `{}`?", clue.quoted.back())};
  } else {
    finding.help = {"check its spelling and its scope, or include the header that declares it"};
  }
}

}  // namespace

std::string missingHeader(const Diagnostic& diagnostic) {
  constexpr std::string_view kEnding = ": No such file or directory";
  const std::string& message = diagnostic.message;
  if (!diagnostic.isError || !message.ends_with(kEnding)) return {};
  return message.substr(0, message.size() - kEnding.size());
}

bool recogniseMissingThing(const Clue& clue, Finding& finding) {
  if (const std::string header = missingHeader(clue.diagnostic); !header.empty()) {
    finding.location = clue.sources.locate(finding.location.file, finding.location.line, "");
    explainMissingHeader(header, finding);
    return true;
  }
  if (isCudaGivenToGcc(clue, finding)) {
    finding.rule = "build/cuda-in-host-file";
    finding.message = "CUDA code is in a file that is compiled as plain C or C++";
    finding.key = "cuda in " + finding.location.file;
    finding.help = {"move kernels and launches to a file that ends in .cu, or pass `-x cu`"};
    return true;
  }
  if (clue.says("has no member") && clue.says("cudaDeviceProp") && clue.quoted.size() >= 2) {
    const std::string attribute = attributeReplacing(clue.quoted.back());
    if (attribute.empty()) return false;
    explainRemoved("cudaDeviceProp::" + clue.quoted.back(),
                   fmt::format("ask `cudaDeviceGetAttribute` for `{}`", attribute), finding);
    return true;
  }
  const std::string name = undefinedName(clue);
  if (const std::string advice = adviceOnRemoved(name); !advice.empty()) {
    // `texture` is a likely name for a variable, too.
    if (name.starts_with("cuda") || name.starts_with("__") || clue.says("template")) {
      explainRemoved(name, advice, finding);
      return true;
    }
  }
  if (name.empty() || clue.says("is not a template")) return false;
  explainUndefined(name, clue, finding);
  return true;
}

}  // namespace drylaunch::toolchain

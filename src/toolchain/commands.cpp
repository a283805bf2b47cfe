#include "toolchain/commands.hpp"

#include <algorithm>
#include <array>

#include "findings/finding.hpp"
#include "findings/source_file.hpp"

namespace drylaunch::toolchain {
namespace {

using Words = std::vector<std::string>;

// Host code stays unoptimised, and each of its loads and stores calls host-hooks.o.
constexpr std::string_view kHostFlags =
    "-g -O0 -fno-omit-frame-pointer -fsanitize=address -fsanitize-recover=address "
    "--param=asan-instrumentation-with-call-threshold=0 -U_FORTIFY_SOURCE "
    "-fno-diagnostics-show-caret -fdiagnostics-color=never -fdiagnostics-column-unit=byte";

constexpr const char* kDebugFlag = "-G";
constexpr const char* kReleaseFlag = "-lineinfo";

constexpr std::string_view kWrappedFunctions =
    "malloc free realloc memcpy memmove memset memcmp fwrite _Znam _ZdlPv _ZdlPvm _ZdaPv _ZdaPvm";

// These talk to NVIDIA's driver, so they are never linked. What a program really uses of them then
// shows as undefined references.
constexpr auto kVendorLibraries = std::to_array<std::string_view>(
    {"cuda", "cublas", "cufft", "curand", "cusolver", "cusparse", "cudnn", "cutensor", "culibos",
     "cupti", "npp", "nccl", "nvrtc", "nvJitLink", "nvjpeg", "nvidia-ml", "nvToolsExt", "OpenCL"});

void append(Words& words, const Words& more) {
  words.insert(words.end(), more.begin(), more.end());
}

bool consistsOf(std::string_view text, std::string_view punctuation) {
  return std::ranges::all_of(text, [&](char character) {
    return isNameCharacter(character) || punctuation.find(character) != std::string_view::npos;
  });
}

bool isVendorLibrary(std::string_view word) {
  if (!word.starts_with("-l")) return false;
  word.remove_prefix(2);
  // "cuda" must not swallow a library of the user's such as "cudautils".
  if (word.starts_with("cuda")) {
    return word == "cuda" || word.starts_with("cudart") || word == "cudadevrt";
  }
  return std::ranges::any_of(kVendorLibraries, [&](auto name) { return word.starts_with(name); });
}

// A path that no compiler takes for an option.
std::string asOperand(const std::string& path) {
  return path.starts_with('-') || path.starts_with('@') ? "./" + path : path;
}

Command inFolder(Words words, const UnitFiles& files) {
  return {.words = std::move(words),
          .environment = {{"TMPDIR", files.folder},
                          {"LC_ALL", "C"},
                          {"NVCC_PREPEND_FLAGS", ""},
                          {"NVCC_APPEND_FLAGS", ""}},
          .log = files.log()};
}

// What gcc needs for any language, less the macros.
Words hostWords(const BuildOptions& options) {
  Words words = options.hostFlags;
  append(words, split(kHostFlags, " "));
  for (const std::string& folder : options.includeFolders) append(words, {"-I", folder});
  return words;
}

std::string responseFileText(const Words& words) {
  std::string text;
  for (const std::string& word : words) {
    for (const char character : word) {
      if (!isNameCharacter(character)) text += '\\';
      text += character;
    }
    text += '\n';
  }
  return text;
}

// The file itself if nvcc can be trusted with its name, and otherwise one that includes it.
std::string safeSpelling(const std::string& path, const fs::path& standIn) {
  const std::string whole = fs::absolute(path);
  if (isSafeForNvcc(whole)) return asOperand(path);
  const bool hasQuote = whole.find('"') != std::string::npos;
  writeFile(standIn, hasQuote ? "#include <" + whole + ">\n" : "#include \"" + whole + "\"\n");
  return standIn;
}

Words nvccWords(const Compilers& compilers, const BuildOptions& options) {
  const std::string target = "compute_" + std::to_string(options.architecture);
  return {compilers.nvcc, "-ccbin", compilers.cxx, "-gencode",
          "arch=" + target + ",code=" + target};
}

Words cudaCompileWords(const Compilers& compilers, const BuildOptions& options,
                       const std::string& source, const UnitFiles& files) {
  Words words = nvccWords(compilers, options);
  append(words,
         {options.optimized ? kReleaseFlag : kDebugFlag, "--keep", "--keep-dir", files.folder});
  if (options.relocatable) words.emplace_back("-rdc=true");
  if (const std::string& standard = options.cxxStandard; !standard.empty()) {
    append(words, {"-std", "c" + standard.substr(standard.find("++"))});
  }
  Words forHost = hostWords(options);
  for (const std::string& flag : options.macroFlags) {
    (consistsOf(flag, "-=.+") ? words : forHost).push_back(flag);
  }
  for (std::size_t index = 0; index < options.forcedIncludes.size(); ++index) {
    const fs::path standIn = files.folder / ("forced" + std::to_string(index) + ".h");
    append(words, {"-include", safeSpelling(options.forcedIncludes[index], standIn)});
  }
  const fs::path responseFile = files.folder / "host.options";
  writeFile(responseFile, responseFileText(forHost));
  append(words, {"-Xcompiler", "\"@" + responseFile.native() + '"'});
  append(words, options.nvccFlags);
  // The stand-in's name decides the module's, so it must differ between sources.
  const fs::path standIn = files.folder / (files.folder.filename().native() + ".cu");
  append(words, {"-x", "cu", safeSpelling(source, standIn)});
  return words;
}

Words hostCompileWords(const Compilers& compilers, const BuildOptions& options,
                       const std::string& source) {
  const bool isC = options.languageOf(source) == FileKind::C;
  Words words{compilers.cxx};
  append(words, hostWords(options));
  append(words, options.macroFlags);
  append(words, {"-I", compilers.cudaInclude, "-isystem", compilers.cudaInclude / "cccl"});
  if (const std::string& standard = isC ? options.cStandard : options.cxxStandard;
      !standard.empty()) {
    words.push_back("-std=" + standard);
  }
  for (const std::string& header : options.forcedIncludes) append(words, {"-include", header});
  append(words, {"-x", isC ? "c" : "c++", asOperand(source)});
  return words;
}

}  // namespace

bool isSafeForNvcc(std::string_view path) { return consistsOf(path, "/.-+~@ "); }

std::string UnitFiles::ptx() const {
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    if (entry.path().extension() == ".ptx") return readFile(entry.path()).value_or("");
  }
  return {};
}

Inputs UnitFiles::inputs(const std::string& source, const BuildOptions& options) const {
  Inputs read{{source}, options.includeFolders};
  for (std::string& file : prerequisitesIn(readFile(dependencies()).value_or(""))) {
    if (file.starts_with(folder.native())) continue;
    if (!isLibraryFile(file)) read.searchFolders.push_back(folderOf(file));
    read.files.push_back(std::move(file));
  }
  Inputs distinct;
  distinct.add(read);
  return distinct;
}

Command compileCommand(const Compilers& compilers, const BuildOptions& options,
                       const std::string& source, const UnitFiles& files) {
  Words words = options.languageOf(source) == FileKind::Cuda
                    ? cudaCompileWords(compilers, options, source, files)
                    : hostCompileWords(compilers, options, source);
  append(words, {"-c", "-MD", "-MT", "unit", "-MF", files.dependencies(), "-o", files.object()});
  return inFolder(std::move(words), files);
}

Command frontEndCommand(const Compilers& compilers, const BuildOptions& options,
                        const std::string& source, const UnitFiles& files) {
  Command command = compileCommand(compilers, options, source, files);
  const bool isCuda = options.languageOf(source) == FileKind::Cuda;
  *std::find(command.words.rbegin(), command.words.rend(), "-c") =
      isCuda ? "-cuda" : "-fsyntax-only";
  return command;
}

Command deviceLinkCommand(const Compilers& compilers, const BuildOptions& options,
                          const Words& objects, const UnitFiles& files) {
  Words words = nvccWords(compilers, options);
  append(words, {"-dlink", "-cudadevrt", "none", "-o", files.object()});
  append(words, objects);
  return inFolder(std::move(words), files);
}

Command linkCommand(const Compilers& compilers, const BuildOptions& options, const Words& objects,
                    const UnitFiles& files, const fs::path& executable) {
  const fs::path runtime = runtimeFolder();
  Words words{compilers.cxx};
  append(words, options.hostFlags);
  append(words, {"-fsanitize=address", "-o", executable, runtime / "host-hooks.o"});
  append(words, objects);
  for (const std::string& name : split(kWrappedFunctions, " "))
    words.push_back("-Wl,--wrap=" + name);
  // DT_RPATH, unlike DT_RUNPATH, wins over an LD_LIBRARY_PATH that holds NVIDIA's runtime.
  append(words, {"-Wl,--disable-new-dtags", "-Xlinker", "-rpath=" + runtime.native()});
  for (const std::string& folder : options.libraryFolders) {
    append(words, {"-L", folder, "-Xlinker", "-rpath=" + fs::absolute(folder).native()});
  }
  words.emplace_back("-Wl,--start-group");
  for (const std::string& word : options.linkWords) {
    if (word.starts_with('-') && !isVendorLibrary(word)) words.push_back(word);
    if (!word.starts_with('-')) words.push_back(fs::absolute(word));
  }
  append(words, {"-Wl,--end-group,--no-as-needed", runtime / "libcudart.so.13"});
  append(words, {"-Xlinker", "--dependency-file=" + files.dependencies().native()});
  return inFolder(std::move(words), files);
}

std::string commandsKey() {
  Words parts{std::string(kHostFlags), kDebugFlag, kReleaseFlag, fs::current_path()};
  for (const char* variable : {"CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH", "LIBRARY_PATH"}) {
    parts.push_back(environmentVariable(variable));
  }
  return joinedKey(parts);
}

}  // namespace drylaunch::toolchain

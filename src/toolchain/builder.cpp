#include "toolchain/builder.hpp"

#include <fmt/core.h>
#include <sched.h>

#include <algorithm>
#include <map>

#include "findings/channel_format.hpp"
#include "findings/source_file.hpp"
#include "toolchain/commands.hpp"
#include "toolchain/compile_errors.hpp"
#include "toolchain/device_link.hpp"
#include "toolchain/link_errors.hpp"

namespace drylaunch::toolchain {
namespace {

using namespace std::chrono_literals;

constexpr int kMostMissingHeaders = 6;

// One source file, compiled.
struct Unit {
  std::string source;
  UnitFiles files;
  bool succeeded = false;
  std::string log;
  std::string ptx;
  Inputs inputs;
};

std::size_t coreCount() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

bool hasError(const std::vector<Finding>& findings) {
  return std::ranges::count(findings, Severity::Error, &Finding::severity) > 0;
}

void append(std::vector<Finding>& findings, const std::vector<Finding>& more) {
  findings.insert(findings.end(), more.begin(), more.end());
}

std::string folderOf(const std::string& file) { return fs::absolute(file).parent_path(); }

class Builder {
 public:
  Builder(BuildOptions options, const Workshop& workshop)
      : options_(std::move(options)),
        workshop_(workshop),
        compilers_(findCompilers(options_.hostCompiler, workshop.supervisor, workshop.cache,
                                 workshop.scratch)),
        compileKey_(joinedKey({commandsKey(), compilers_.identity, options_.compileKey()})),
        executable_(newFolder().folder / fs::path(options_.sources.front()).stem()),
        sources_(options_.sources, options_.includeFolders) {}

  BuildResult run() {
    const std::string key =
        joinedKey({compileKey_, stampOf("/proc/self/exe"), joinedKey(options_.sources),
                   joinedKey(options_.linkWords), joinedKey(options_.libraryFolders),
                   runtimeFolder(), options_.relocatable ? "rdc" : ""});
    if (const auto parts = workshop_.cache.load(key)) return restore(*parts);

    BuildResult result = compileAndLink();
    if (result.executable) {
      std::vector<std::string> parts{readFile(executable_).value_or("")};
      for (const Finding& finding : result.findings) parts.push_back(encodeRecord(finding));
      workshop_.cache.store(key, inputs_, parts);
    }
    workshop_.cache.trim();
    return result;
  }

 private:
  UnitFiles newFolder() {
    const fs::path folder = workshop_.scratch / fmt::format("step{}", ++folders_);
    fs::create_directory(folder);
    return {folder};
  }

  BuildResult restore(const std::vector<std::string>& parts) {
    writeFile(executable_, parts.front());
    fs::permissions(executable_, fs::perms::owner_all);
    BuildResult result{executable_, {}, {}};
    for (const std::string& record : std::span(parts).subspan(1)) {
      result.findings.push_back(std::get<Finding>(decodeRecord(record).value()));
    }
    return result;
  }

  // Relocatable device code is the exception: under it, a __device__ variable in a header that two
  // files include is defined twice. So it is used only once a plain build has shown the need.
  BuildResult compileAndLink() {
    const std::vector<Unit> units = compileAll();
    BuildResult result;
    std::vector<std::string> ptx;
    bool needsRelocation = false;
    for (const Unit& unit : units) {
      needsRelocation |= asksForRelocation(unit.log);
      if (needsNewerDevice(unit)) {
        result.incomplete.push_back(newerDeviceNeeded(unit));
        continue;
      }
      append(result.findings, findingsOf(unit));
      if (!unit.ptx.empty()) ptx.push_back(unit.ptx);
    }
    if (!result.incomplete.empty()) return result;
    if (!hasError(result.findings)) {
      const DeviceLink device = checkDeviceLink(std::move(ptx), options_.relocatable, sources_);
      needsRelocation |= device.needsRelocation;
      confirmHostCalls(result.findings, device.indirectCalls);
      append(result.findings, device.findings);
    }
    if (needsRelocation && !options_.relocatable) {
      options_.relocatable = true;
      return compileAndLink();
    }
    if (!hasError(result.findings)) link(units, result);
    return result;
  }

  std::vector<Unit> compileAll() {
    std::vector<Unit> units(options_.sources.size());
    std::map<pid_t, Unit*> running;
    const auto awaitFewerThan = [&](std::size_t limit) {
      while (running.size() >= limit) {
        workshop_.announce("compiling " + running.begin()->second->source);
        workshop_.supervisor.pause(1s);
        std::erase_if(running, [&](const auto& entry) {
          const std::optional<Exit> exit = workshop_.supervisor.exitOf(entry.first);
          if (exit) collect(*entry.second, *exit);
          return exit.has_value();
        });
      }
    };
    for (std::size_t index = 0; index < units.size(); ++index) {
      Unit& unit = units[index];
      unit.source = options_.sources[index];
      unit.files = newFolder();
      if (restore(unit)) continue;
      awaitFewerThan(coreCount());
      const Command command = compileCommand(compilers_, options_, unit.source, unit.files);
      running.emplace(workshop_.supervisor.start(command), &unit);
    }
    awaitFewerThan(1);
    return units;
  }

  [[nodiscard]] std::string keyOf(const Unit& unit) const {
    const bool relocatable =
        options_.relocatable && options_.languageOf(unit.source) == FileKind::Cuda;
    return joinedKey({compileKey_, unit.source, relocatable ? "rdc" : ""});
  }

  bool restore(Unit& unit) const {
    auto parts = workshop_.cache.load(keyOf(unit), &unit.inputs);
    if (!parts) return false;
    writeFile(unit.files.object(), parts->at(0));
    unit.ptx = std::move(parts->at(1));
    unit.log = std::move(parts->at(2));
    unit.succeeded = true;
    return true;
  }

  void collect(Unit& unit, Exit exit) const {
    unit.log = readFile(unit.files.log()).value_or("");
    const std::optional<std::string> object = readFile(unit.files.object());
    unit.succeeded = exit.succeeded() && object;
    if (!unit.succeeded) return refuseIfMachineIsAtFault(unit.log);

    for (const fs::directory_entry& entry : fs::directory_iterator(unit.files.folder)) {
      if (entry.path().extension() == ".ptx") unit.ptx = readFile(entry.path()).value_or("");
    }
    Inputs inputs{{unit.source}, options_.includeFolders};
    for (std::string& file : prerequisitesIn(readFile(unit.files.dependencies()).value_or(""))) {
      if (file.starts_with(workshop_.scratch.native())) continue;
      if (!isLibraryFile(file)) inputs.searchFolders.push_back(folderOf(file));
      inputs.files.push_back(std::move(file));
    }
    unit.inputs.add(inputs);
    workshop_.cache.store(keyOf(unit), unit.inputs, {*object, unit.ptx, unit.log});
  }

  // Code that compiles for the architecture that the user named is not wrong.
  bool needsNewerDevice(const Unit& unit) {
    if (unit.succeeded || options_.namedArchitecture <= options_.architecture) return false;
    BuildOptions options = options_;
    options.architecture = options.namedArchitecture;
    return workshop_.supervisor.run(compileCommand(compilers_, options, unit.source, newFolder()))
        .succeeded();
  }

  Incomplete newerDeviceNeeded(const Unit& unit) {
    const std::vector<Finding> errors = compileFindings(unit.log, sources_);
    return {
        fmt::format("this needs sm_{}, and drylaunch's device is sm_{}", options_.namedArchitecture,
                    options_.architecture),
        "to check the rest, put it behind `#if __CUDA_ARCH__ > 800`, with a way for older devices",
        errors.empty() ? Location{unit.source, 0, 0} : errors.front().location};
  }

  std::vector<Finding> findingsOf(const Unit& unit) {
    std::vector<Finding> findings = compileFindings(unit.log, sources_);
    if (unit.succeeded) return findings;
    if (!hasError(findings)) findings.push_back(unreadFailure(unit.source, unit.log));
    append(findings, findingsBehindMissingHeaders(unit));
    return findings;
  }

  // A missing header stops the compiler at once. With an empty one in its place, the compiler goes
  // on, and the mistakes that cannot be the header's doing are worth telling now.
  std::vector<Finding> findingsBehindMissingHeaders(const Unit& unit) {
    std::vector<Finding> findings;
    BuildOptions options = options_;
    const fs::path standIns = newFolder().folder;
    options.includeFolders.push_back(standIns);
    std::string log = unit.log;
    for (int round = 0; round < kMostMissingHeaders; ++round) {
      const fs::path header = fs::path(missingHeaderIn(log)).lexically_normal();
      if (!header.has_filename() || header.is_absolute() || *header.begin() == "..") break;
      std::error_code error;
      fs::create_directories((standIns / header).parent_path(), error);
      if (error || fs::exists(standIns / header, error) || error) break;
      writeFile(standIns / header, "");
      const UnitFiles files = newFolder();
      workshop_.supervisor.run(compileCommand(compilers_, options, unit.source, files));
      log = readFile(files.log()).value_or("");
      for (Finding& finding : compileFindings(log, sources_)) {
        if (isIndependentOfHeaders(finding)) findings.push_back(std::move(finding));
      }
    }
    return findings;
  }

  void link(const std::vector<Unit>& units, BuildResult& result) {
    workshop_.announce("linking");
    std::vector<std::string> objects;
    for (const Unit& unit : units) {
      objects.push_back(unit.files.object());
      inputs_.add(unit.inputs);
    }
    const auto succeeds = [&](const Command& command) {
      if (workshop_.supervisor.run(command).succeeded()) return true;
      const std::string log = readFile(command.log).value_or("");
      refuseIfMachineIsAtFault(log);
      const LinkErrors errors = linkErrors(log, sources_);
      append(result.findings, errors.findings);
      result.incomplete = errors.unsupported;
      if (errors.findings.empty() && errors.unsupported.empty()) {
        result.findings.push_back(unreadFailure("", log));
      }
      return false;
    };
    if (options_.relocatable) {
      const UnitFiles registration = newFolder();
      if (!succeeds(deviceLinkCommand(compilers_, options_, objects, registration))) return;
      objects.push_back(registration.object());
    }
    const UnitFiles files = newFolder();
    if (!succeeds(linkCommand(compilers_, options_, objects, files, executable_))) return;
    result.executable = executable_;

    // The linker does not escape spaces, but it also gives each file a line "FILE:" of its own.
    Inputs linked{{}, options_.libraryFolders};
    for (const std::string& line : split(readFile(files.dependencies()).value_or(""), "\n")) {
      if (line.ends_with(':') && !line.starts_with(workshop_.scratch.native())) {
        linked.files.push_back(line.substr(0, line.size() - 1));
      }
    }
    inputs_.add(linked);
  }

  BuildOptions options_;
  const Workshop& workshop_;
  unsigned folders_ = 0;
  Compilers compilers_;
  std::string compileKey_;
  fs::path executable_;
  SourceIndex sources_;
  Inputs inputs_;
};

}  // namespace

fs::path scratchParent(const Cache& cache) {
  for (const fs::path& folder : {cache.folder(), fs::path(environmentVariable("TMPDIR"))}) {
    std::error_code error;
    if (folder.is_absolute() && isSafeForNvcc(folder.native()) && fs::is_directory(folder, error)) {
      return folder;
    }
  }
  return "/tmp";
}

BuildResult build(const BuildOptions& options, const Workshop& workshop) {
  return Builder(options, workshop).run();
}

}  // namespace drylaunch::toolchain

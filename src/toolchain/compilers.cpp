#include "toolchain/compilers.hpp"

#include <fmt/core.h>

#include <vector>

namespace drylaunch::toolchain {
namespace {

// scripts/setup installs the same wheels in the same place.
fs::path wheelFolder() { return userFolder("XDG_DATA_HOME", ".local/share") / "cuda"; }

std::string installAdvice() {
  return fmt::format(
      "This installs NVIDIA's nvcc 13 where drylaunch looks for it, and changes no other toolkit:\n"
      "  python3 -m pip install --target '{}' "
      "'cuda-toolkit[nvcc,cccl,cudart,crt,nvvm,profiler]==13.0.*'",
      wheelFolder().native());
}

// The one that the user's own builds would get.
std::optional<fs::path> usersNvcc() {
  if (auto found = findExecutable("nvcc")) return found;
  for (const std::string& home :
       {environmentVariable("CUDA_HOME"), environmentVariable("CUDA_PATH"),
        std::string("/usr/local/cuda")}) {
    if (home.empty()) continue;
    if (auto found = findExecutable(home + "/bin/nvcc")) return found;
  }
  return std::nullopt;
}

std::vector<fs::path> nvccCandidates() {
  if (const std::string chosen = environmentVariable("DRYLAUNCH_NVCC"); !chosen.empty()) {
    if (const auto found = findExecutable(chosen)) return {*found};
    throw Refusal(fmt::format("DRYLAUNCH_NVCC names {}, which is not a program", chosen));
  }
  std::vector<fs::path> candidates;
  for (const auto& found : {usersNvcc(), findExecutable(wheelFolder() / "nvidia/cu13/bin/nvcc")}) {
    if (found) candidates.push_back(*found);
  }
  return candidates;
}

// nvcc finds its parts beside the path that it was called by, so links must be followed; but not
// those to a wrapper such as ccache.
fs::path resolved(const fs::path& nvcc) {
  const fs::path target = fs::canonical(nvcc);
  return target.filename() == "nvcc" ? target : nvcc;
}

// "13.0", or empty if the program does not answer as nvcc does.
std::string releaseOf(const fs::path& nvcc, Supervisor& supervisor, const Cache& cache,
                      const fs::path& scratch) {
  const std::string key = "version of " + nvcc.native() + stampOf(nvcc);
  if (const auto remembered = cache.load(key)) return remembered->front();
  const fs::path log = scratch / "version.log";
  supervisor.run({.words = {nvcc, "--version"}, .log = log});
  const std::string answer = readFile(log).value_or("");
  constexpr std::string_view kLead = "release ";
  const std::size_t lead = answer.find(kLead);
  if (lead == std::string::npos) return {};
  const std::size_t begin = lead + kLead.size();
  std::string release =
      answer.substr(begin, answer.find_first_not_of("0123456789.", begin) - begin);
  cache.store(key, {}, {release});
  return release;
}

fs::path findNvcc(Supervisor& supervisor, const Cache& cache, const fs::path& scratch) {
  std::string complaint;
  for (const fs::path& candidate : nvccCandidates()) {
    fs::path nvcc = resolved(candidate);
    const std::string release = releaseOf(nvcc, supervisor, cache, scratch);
    if (release.starts_with("13.")) return nvcc;
    if (!complaint.empty()) continue;
    complaint = release.empty()
                    ? fmt::format("`{} --version` names no CUDA release", candidate.native())
                    : fmt::format("{} is CUDA {}, and drylaunch needs CUDA 13", candidate.native(),
                                  release);
  }
  if (complaint.empty()) complaint = "nvcc is not on PATH, in CUDA_HOME or in /usr/local/cuda";
  throw Refusal(complaint + ".\n" + installAdvice());
}

fs::path findHostCompiler(const std::string& chosen) {
  std::error_code error;
  const std::string name = chosen.empty()                    ? "g++"
                           : fs::is_directory(chosen, error) ? chosen + "/g++"
                                                             : chosen;
  if (const auto found = findExecutable(name)) return *found;
  throw Refusal(fmt::format("the host compiler {} was not found.\n{}", name,
                            "On Debian and Ubuntu, `sudo apt-get install g++` installs one."));
}

}  // namespace

Compilers findCompilers(const std::string& hostCompiler, Supervisor& supervisor, const Cache& cache,
                        const fs::path& scratch) {
  Compilers compilers;
  compilers.nvcc = findNvcc(supervisor, cache, scratch);
  compilers.cudaInclude = compilers.nvcc.parent_path().parent_path() / "include";
  compilers.cxx = findHostCompiler(hostCompiler);
  for (const fs::path& program : {compilers.nvcc, compilers.cxx}) {
    compilers.identity += program.native() + stampOf(program);
  }
  return compilers;
}

fs::path runtimeFolder() {
  fs::path folder = fs::canonical("/proc/self/exe").parent_path().parent_path() / "lib/drylaunch";
  for (const char* name : {"libcudart.so.13", "host-hooks.o"}) {
    if (fs::exists(folder / name)) continue;
    throw Refusal(fmt::format("{} is missing; `make build` in drylaunch's source folder builds it",
                              (folder / name).native()));
  }
  return folder;
}

}  // namespace drylaunch::toolchain

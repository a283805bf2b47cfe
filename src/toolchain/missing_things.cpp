#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "toolchain/mistakes.hpp"
#include "toolchain/options.hpp"
#include "toolchain/system.hpp"

namespace drylaunch::toolchain {
namespace {

// `names` are separated by spaces; one that ends in '*' stands for all that start so.
struct Advice {
  std::string_view names;
  std::string_view text;
};

constexpr auto kRetiredHeaders = std::to_array<Advice>({
    {"cutil* shrUtils.h shrQATest.h sdkHelper.h",
     "delete the line; check calls against `cudaSuccess` in place of its macros, and time with "
     "CUDA events"},
    {"sm_11_atomic_functions.h sm_12_atomic_functions.h sm_13_double_functions.h",
     "delete the line; these functions need no header now"},
    {"cuda_texture_types.h texture_fetch_functions.h surface_functions.h",
     "delete the line, and use texture and surface objects in place of references"},
    {"nvToolsExt.h", "include <nvtx3/nvToolsExt.h> instead"},
});

constexpr auto kKnownHeaders = std::to_array<Advice>({
    {"helper_*",
     "it belongs to NVIDIA's cuda-samples, not to the toolkit: pass -I with that project's "
     "`Common` folder"},
    {"conio.h windows.h Windows.h stdafx.h tchar.h",
     "it exists only on Windows: delete the line, and replace what came from it"},
    {"cublas* cufft* curand* cusolver* cusparse* cudnn* npp* nccl.h nvrtc.h",
     "it comes with one of NVIDIA's libraries, which this toolkit was installed without"},
});

constexpr auto kRemovedNames = std::to_array<Advice>({
    {"cudaThreadSynchronize", "call `cudaDeviceSynchronize` instead"},
    {"cudaThreadExit", "call `cudaDeviceReset` instead"},
    {"cudaThreadSet* cudaThreadGet*",
     "call the function of the same name with `Device` for `Thread`"},
    {"texture surface cudaBindTexture* cudaUnbindTexture cudaBindSurfaceToArray",
     "use a `cudaTextureObject_t` or `cudaSurfaceObject_t`, and pass it to the kernel"},
    {"__shfl __shfl_up __shfl_down __shfl_xor __any __all __ballot",
     "add `_sync` to the name, and pass first the mask of the lanes that take part, such as "
     "0xffffffff"},
    {"cudaConfigureCall cudaSetupArgument cudaLaunch",
     "launch with <<<...>>> or `cudaLaunchKernel`"},
});

constexpr auto kRemovedProperties = std::to_array<Advice>({
    {"clockRate", "cudaDevAttrClockRate"},
    {"memoryClockRate", "cudaDevAttrMemoryClockRate"},
    {"computeMode", "cudaDevAttrComputeMode"},
    {"deviceOverlap", "cudaDevAttrAsyncEngineCount"},
    {"kernelExecTimeoutEnabled", "cudaDevAttrKernelExecTimeout"},
    {"singleToDoublePrecisionPerfRatio", "cudaDevAttrSingleToDoublePrecisionPerfRatio"},
});

constexpr auto kHeadersOfNames = std::to_array<Advice>({
    {"printf fprintf puts fopen stderr stdout FILE", "stdio.h"},
    {"assert", "assert.h"},
    {"uint8_t uint16_t uint32_t uint64_t uintptr_t", "stdint.h"},
    {"FLT_MAX FLT_MIN FLT_EPSILON DBL_MAX DBL_MIN DBL_EPSILON", "float.h"},
    {"half __half half2 __half2 __float2half __half2float", "cuda_fp16.h"},
    {"__nv_bfloat16 nv_bfloat16", "cuda_bf16.h"},
    {"cudaError_t cudaSuccess cudaMalloc cudaFree cudaMemcpy cudaDeviceSynchronize",
     "cuda_runtime.h"},
});

constexpr std::string_view kCudaWords =
    "__global__ __device__ __shared__ __constant__ threadIdx blockIdx blockDim gridDim "
    "__syncthreads";

bool isAmong(std::string_view name, std::string_view names) {
  return std::ranges::any_of(split(names, " "), [&](std::string_view pattern) {
    return pattern.ends_with('*') ? name.starts_with(pattern.substr(0, pattern.size() - 1))
                                  : name == pattern;
  });
}

std::string adviceOn(std::string_view name, std::span<const Advice> table) {
  const auto found = std::ranges::find_if(
      table, [&](const Advice& advice) { return isAmong(name, advice.names); });
  return found == table.end() ? std::string() : std::string(found->text);
}

// A folder just below or beside the including file's that holds the header.
std::string folderHolding(const std::string& header, const fs::path& includer) {
  const fs::path here = includer.has_parent_path() ? includer.parent_path() : ".";
  std::error_code error;
  for (const fs::path& parent : {here, here / ".."}) {
    for (const fs::directory_entry& entry : fs::directory_iterator(parent, error)) {
      const bool likely =
          parent == here || isAmong(entry.path().filename().native(), "inc* common Common");
      if (likely && fs::is_regular_file(entry.path() / header, error))
        return entry.path().lexically_normal();
    }
  }
  return {};
}

void explainHeader(const std::string& header, const Clue& clue, Finding& finding) {
  finding.location = clue.sources.locate(finding.location.file, finding.location.line, "");
  finding.key = "header " + header;
  const std::string name = fs::path(header).filename();
  if (const std::string advice = adviceOn(name, kRetiredHeaders); !advice.empty()) {
    finding.rule = "build/retired-header";
    finding.message =
        fmt::format("`{}` belongs to an old CUDA release, and no longer exists", header);
    finding.help = {advice};
    return;
  }
  finding.rule = "build/missing-header";
  finding.message = fmt::format("the header `{}` was not found", header);
  if (const std::string folder = folderHolding(header, finding.location.file); !folder.empty()) {
    finding.help = {fmt::format("it is in `{0}`: pass `-I {0}`", folder)};
  } else if (const std::string advice = adviceOn(name, kKnownHeaders); !advice.empty()) {
    finding.help = {advice};
  } else {
    finding.help = {"check its spelling, and pass `-I FOLDER` for the folder that holds it"};
  }
}

void explainRemoved(const std::string& name, const std::string& advice, Finding& finding) {
  finding.rule = "build/removed-api";
  finding.message = fmt::format("`{}` was removed from CUDA", name);
  finding.key = "removed " + advice;
  finding.help = {advice};
}

bool isHostOnlySource(const std::string& file) {
  return kindOfFile(file) == FileKind::Cxx || kindOfFile(file) == FileKind::C;
}

// Only gcc gives columns, so they tell that nvcc never saw the file.
bool isCudaGivenToGcc(const Clue& clue, const Finding& finding) {
  if (clue.diagnostic.location.column == 0 ||
      !std::ranges::any_of(clue.sources.sources(), isHostOnlySource)) {
    return false;
  }
  return (!clue.quoted.empty() && isAmong(clue.quoted[0], kCudaWords)) ||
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
  } else if (const std::string header = adviceOn(name, kHeadersOfNames); !header.empty()) {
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
    explainHeader(header, clue, finding);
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
    const std::string attribute = adviceOn(clue.quoted.back(), kRemovedProperties);
    if (attribute.empty()) return false;
    explainRemoved("cudaDeviceProp::" + clue.quoted.back(),
                   fmt::format("ask `cudaDeviceGetAttribute` for `{}`", attribute), finding);
    return true;
  }
  const std::string name = undefinedName(clue);
  if (const std::string advice = adviceOn(name, kRemovedNames); !advice.empty()) {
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

#include "findings/known_names.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <span>

namespace drylaunch {
namespace {

namespace fs = std::filesystem;

// `names` is a list as isAmong takes it.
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

}  // namespace

bool isAmong(std::string_view name, std::string_view names) {
  while (!names.empty()) {
    const std::string_view pattern = names.substr(0, names.find(' '));
    if (pattern.ends_with('*') ? name.starts_with(pattern.substr(0, pattern.size() - 1))
                               : name == pattern) {
      return true;
    }
    names.remove_prefix(std::min(names.size(), pattern.size() + 1));
  }
  return false;
}

bool isCudaWord(std::string_view name) { return isAmong(name, kCudaWords); }

std::string adviceOnRemoved(std::string_view name) { return adviceOn(name, kRemovedNames); }

std::string attributeReplacing(std::string_view property) {
  return adviceOn(property, kRemovedProperties);
}

std::string headerDeclaring(std::string_view name) { return adviceOn(name, kHeadersOfNames); }

std::string_view usageOf(const std::string& function) {
  if (function == "cudaMalloc") return "cudaMalloc(&pointer, bytes)";
  if (function == "cudaMallocManaged") return "cudaMallocManaged(&pointer, bytes)";
  if (function == "cudaMallocPitch") return "cudaMallocPitch(&pointer, &pitch, rowBytes, rows)";
  if (function == "cudaMemcpy") return "cudaMemcpy(destination, source, bytes, direction)";
  if (function == "cudaMemset") return "cudaMemset(pointer, byteValue, bytes)";
  if (function == "cudaMemcpy2D") {
    return "cudaMemcpy2D(destination, destinationPitch, source, sourcePitch, rowBytes, rows, "
           "direction)";
  }
  return {};
}

void explainMissingHeader(const std::string& header, Finding& finding) {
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

}  // namespace drylaunch

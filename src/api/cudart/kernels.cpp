// Asking about kernels, and configuring them.
#include <fmt/core.h>

#include <algorithm>

#include "api/cudart/entry.hpp"
#include "runtime/launches.hpp"

using namespace drylaunch;
using namespace drylaunch::cudart;
namespace device = runtime::device;

namespace {

void setAttribute(const Call& call, const void* kernel, cudaFuncAttribute attribute, int value) {
  runtime::KernelFacts facts = runtime::kernelFacts(call, kernel);
  if (attribute == cudaFuncAttributeMaxDynamicSharedMemorySize) {
    const std::int64_t most =
        std::int64_t{device::kSharedBytesPerBlockOptIn} - facts.kernel->staticSharedBytes;
    call.require(
        value >= 0 && value <= most,
        fmt::format("kernel `{}` can have from 0 to {} bytes of dynamic shared memory, not {}",
                    facts.kernel->name, most, value));
    facts.settings.maxDynamicSharedBytes = value;
  } else {
    call.require(attribute == cudaFuncAttributePreferredSharedMemoryCarveout,
                 "compute capability 8.0 has no such attribute");
    call.require(value >= cudaSharedmemCarveoutDefault && value <= cudaSharedmemCarveoutMaxShared,
                 "the carve-out is a percentage, or -1");
    facts.settings.sharedCarveout = value;
  }
  runtime::configureKernel(kernel, facts.settings);
}

void answerOccupancy(const Call& call, int* blocks, const void* kernel, int threads,
                     std::size_t sharedBytes) {
  const runtime::KernelFacts facts = runtime::kernelFacts(call, kernel);
  answerNoUnless(threads > 0, Status::InvalidValue);
  call.answer(0, blocks, static_cast<int>(runtime::residentBlocks(facts, threads, sharedBytes)));
}

}  // namespace

cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* attr, const void* func) {
  return entry(__func__, [&](const Call& call) {
    const runtime::KernelFacts facts = runtime::kernelFacts(call, func);
    cudaFuncAttributes answer{};
    answer.sharedSizeBytes = facts.kernel->staticSharedBytes;
    answer.localSizeBytes = facts.kernel->localBytes;
    answer.maxThreadsPerBlock = static_cast<int>(facts.maxThreadsPerBlock());
    answer.numRegs = device::kRegistersPerThread;
    answer.ptxVersion = static_cast<int>(facts.targetSm);
    answer.binaryVersion = (device::kMajor * 10) + device::kMinor;
    answer.maxDynamicSharedSizeBytes = static_cast<int>(facts.maxDynamicSharedBytes());
    answer.preferredShmemCarveout = facts.settings.sharedCarveout;
    call.answer(0, attr, answer);
  });
}

cudaError_t cudaFuncSetAttribute(const void* func, cudaFuncAttribute attr, int value) {
  return entry(__func__, [&](const Call& call) { setAttribute(call, func, attr, value); });
}

cudaError_t cudaKernelSetAttributeForDevice(cudaKernel_t kernel, cudaFuncAttribute attr, int value,
                                            int device) {
  return entry(__func__, [&](const Call& call) {
    requireDevice(call, device);
    setAttribute(call, kernel, attr, value);
  });
}

cudaError_t cudaFuncSetCacheConfig(const void* func, cudaFuncCache cacheConfig) {
  return entry(__func__, [&](const Call& call) {
    static_cast<void>(runtime::kernelFacts(call, func));
    call.require(cacheConfig <= cudaFuncCachePreferEqual, "there is no such preference");
  });
}

cudaError_t cudaFuncSetSharedMemConfig(const void* func, cudaSharedMemConfig /*config*/) {
  return entry(__func__,
               [&](const Call& call) { static_cast<void>(runtime::kernelFacts(call, func)); });
}

cudaError_t cudaFuncGetName(const char** name, const void* func) {
  return entry(__func__, [&](const Call& call) {
    call.answer(0, name, runtime::kernelFacts(call, func).kernel->symbol.c_str());
  });
}

cudaError_t cudaFuncGetParamInfo(const void* func, size_t paramIndex, size_t* paramOffset,
                                 size_t* paramSize) {
  return entry(__func__, [&](const Call& call) {
    const auto& parameters = runtime::kernelFacts(call, func).kernel->parameters;
    answerNoUnless(paramIndex < parameters.size(), Status::InvalidValue);
    call.answer(2, paramOffset, parameters[paramIndex].offset);
    if (paramSize != nullptr) call.answer(3, paramSize, parameters[paramIndex].size);
  });
}

cudaError_t cudaGetKernel(cudaKernel_t* kernelPtr, const void* entryFuncAddr) {
  return entry(__func__, [&](const Call& call) {
    static_cast<void>(runtime::kernelFacts(call, entryFuncAddr));
    call.answer(0, kernelPtr, asPointer<cudaKernel_t>(addressOf(entryFuncAddr)));
  });
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int* numBlocks, const void* func,
                                                          int blockSize, size_t dynamicSMemSize) {
  return entry(__func__, [&](const Call& call) {
    answerOccupancy(call, numBlocks, func, blockSize, dynamicSMemSize);
  });
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int* numBlocks, const void* func,
                                                                   int blockSize,
                                                                   size_t dynamicSMemSize,
                                                                   unsigned flags) {
  return entry(__func__, [&](const Call& call) {
    requireFlags(call, flags, cudaOccupancyDisableCachingOverride);
    answerOccupancy(call, numBlocks, func, blockSize, dynamicSMemSize);
  });
}

cudaError_t cudaOccupancyAvailableDynamicSMemPerBlock(size_t* dynamicSmemSize, const void* func,
                                                      int numBlocks, int blockSize) {
  return entry(__func__, [&](const Call& call) {
    const runtime::KernelFacts facts = runtime::kernelFacts(call, func);
    answerNoUnless(numBlocks > 0 && blockSize > 0, Status::InvalidValue);
    const auto blocks = static_cast<std::uint32_t>(numBlocks);
    answerNoUnless(runtime::residentBlocks(facts, blockSize, 0) >= blocks, Status::InvalidValue);
    const std::uint32_t share = device::kSharedBytesPerMultiprocessor / blocks /
                                device::kSharedGranule * device::kSharedGranule;
    call.answer(
        0, dynamicSmemSize,
        std::min(facts.maxDynamicSharedBytes(),
                 share - device::kReservedSharedBytesPerBlock - facts.kernel->staticSharedBytes));
  });
}

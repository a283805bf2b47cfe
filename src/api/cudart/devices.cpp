// Choosing, configuring and resetting the device.
#include <cuda_profiler_api.h>

#include <array>
#include <mutex>
#include <string_view>

#include "api/cudart/entry.hpp"
#include "runtime/device.hpp"

using namespace drylaunch;
using namespace drylaunch::cudart;

namespace {

constexpr std::string_view kBusId = "0000:01:00.0";

// Programs read these back. Only the heap's limit has an effect.
struct Settings {
  unsigned flags = 0;
  cudaFuncCache cache = cudaFuncCachePreferNone;
  // By cudaLimit.
  std::array<std::size_t, 7> limits = {1024, 1 << 20, 8 << 20, 2, 2048, 64, 0};
};

std::mutex settingsMutex;
Settings settings;

void setFlags(const Call& call, unsigned flags) {
  requireFlags(call, flags, cudaDeviceMask);
  const unsigned schedule = flags & cudaDeviceScheduleMask;
  call.require((schedule & (schedule - 1)) == 0, "it is given more than one way of scheduling");
  const std::scoped_lock lock(settingsMutex);
  settings.flags = flags;
}

Settings currentSettings() {
  const std::scoped_lock lock(settingsMutex);
  return settings;
}

bool exists(cudaLimit limit) { return static_cast<std::size_t>(limit) < settings.limits.size(); }

}  // namespace

cudaError_t cudaDriverGetVersion(int* driverVersion) {
  return entry(__func__, [&](const Call& call) { call.answer(0, driverVersion, CUDART_VERSION); });
}

cudaError_t cudaRuntimeGetVersion(int* runtimeVersion) {
  return entry(__func__, [&](const Call& call) { call.answer(0, runtimeVersion, CUDART_VERSION); });
}

cudaError_t cudaGetDeviceCount(int* count) {
  return entry(__func__, [&](const Call& call) { call.answer(0, count, 1); });
}

cudaError_t cudaGetDevice(int* device) {
  return entry(__func__, [&](const Call& call) { call.answer(0, device, 0); });
}

cudaError_t cudaChooseDevice(int* device, const cudaDeviceProp* /*prop*/) {
  return entry(__func__, [&](const Call& call) { call.answer(0, device, 0); });
}

cudaError_t cudaSetDevice(int device) {
  return entry(__func__, [&](const Call& call) { requireDevice(call, device); });
}

cudaError_t cudaInitDevice(int device, unsigned deviceFlags, unsigned flags) {
  return entry(__func__, [&](const Call& call) {
    requireDevice(call, device);
    if ((flags & cudaInitDeviceFlagsAreValid) != 0) setFlags(call, deviceFlags);
  });
}

cudaError_t cudaDeviceGetPCIBusId(char* pciBusId, int len, int device) {
  return entry(__func__, [&](const Call& call) {
    answerNoUnless(device == 0, Status::InvalidDevice);
    call.require(len > static_cast<int>(kBusId.size()), "the buffer needs room for 13 characters");
    call.answerBytes(0, pciBusId, kBusId.begin(), kBusId.size() + 1);
  });
}

cudaError_t cudaDeviceGetByPCIBusId(int* device, const char* pciBusId) {
  return entry(__func__, [&](const Call& call) {
    call.require(pciBusId != nullptr, "the bus id is null");
    answerNoUnless(*pciBusId != '\0' && kBusId.find(pciBusId) != std::string_view::npos,
                   Status::InvalidDevice);
    call.answer(0, device, 0);
  });
}

cudaError_t cudaSetDeviceFlags(unsigned flags) {
  return entry(__func__, [&](const Call& call) { setFlags(call, flags); });
}

cudaError_t cudaGetDeviceFlags(unsigned* flags) {
  return entry(__func__, [&](const Call& call) {
    call.answer(0, flags, currentSettings().flags | cudaDeviceMapHost);
  });
}

cudaError_t cudaDeviceSetLimit(cudaLimit limit, size_t value) {
  return entry(__func__, [&](const Call& call) {
    call.requireUsableDevice();
    call.require(exists(limit), "there is no such limit");
    if (limit == cudaLimitMallocHeapSize) runtime::setHeapLimit(value);
    const std::scoped_lock lock(settingsMutex);
    settings.limits.at(limit) = value;
  });
}

cudaError_t cudaDeviceGetLimit(size_t* pValue, cudaLimit limit) {
  return entry(__func__, [&](const Call& call) {
    answerNoUnless(exists(limit), Status::InvalidValue);
    call.answer(0, pValue, currentSettings().limits.at(limit));
  });
}

cudaError_t cudaDeviceSetCacheConfig(cudaFuncCache cacheConfig) {
  return entry(__func__, [&](const Call& call) {
    call.require(cacheConfig <= cudaFuncCachePreferEqual, "there is no such preference");
    const std::scoped_lock lock(settingsMutex);
    settings.cache = cacheConfig;
  });
}

cudaError_t cudaDeviceGetCacheConfig(cudaFuncCache* pCacheConfig) {
  return entry(__func__,
               [&](const Call& call) { call.answer(0, pCacheConfig, currentSettings().cache); });
}

// An A100's banks are four bytes wide, whatever is asked for.
cudaError_t cudaDeviceSetSharedMemConfig(cudaSharedMemConfig /*config*/) { return cudaSuccess; }

cudaError_t cudaDeviceGetSharedMemConfig(cudaSharedMemConfig* pConfig) {
  return entry(__func__,
               [&](const Call& call) { call.answer(0, pConfig, cudaSharedMemBankSizeFourByte); });
}

cudaError_t cudaDeviceGetStreamPriorityRange(int* leastPriority, int* greatestPriority) {
  return entry(__func__, [&](const Call& call) {
    if (leastPriority != nullptr) call.answer(0, leastPriority, 0);
    if (greatestPriority != nullptr)
      call.answer(1, greatestPriority, runtime::device::kGreatestStreamPriority);
  });
}

cudaError_t cudaDeviceCanAccessPeer(int* canAccessPeer, int device, int peerDevice) {
  return entry(__func__, [&](const Call& call) {
    answerNoUnless(device == 0 && peerDevice == 0, Status::InvalidDevice);
    call.answer(0, canAccessPeer, 0);
  });
}

cudaError_t cudaDeviceEnablePeerAccess(int peerDevice, unsigned /*flags*/) {
  return entry(__func__, [&](const Call& call) {
    requireDevice(call, peerDevice);
    call.refuse(Status::PeerAccessUnsupported, "a device cannot be its own peer");
  });
}

cudaError_t cudaDeviceDisablePeerAccess(int peerDevice) {
  return entry(__func__, [&](const Call& call) {
    requireDevice(call, peerDevice);
    call.refuse(Status::PeerAccessNotEnabled, "peer access was not enabled");
  });
}

cudaError_t cudaDeviceSynchronize() { return entry(__func__, runtime::synchroniseDevice); }

cudaError_t cudaDeviceReset() {
  return entry(__func__, [](const Call& call) {
    runtime::resetDevice(call);
    const std::scoped_lock lock(settingsMutex);
    settings = {};
    runtime::setHeapLimit(settings.limits[cudaLimitMallocHeapSize]);
  });
}

// There is no cache to reset and no profiler to tell.
cudaError_t cudaCtxResetPersistingL2Cache() { return cudaSuccess; }
cudaError_t cudaProfilerStart() { return cudaSuccess; }
cudaError_t cudaProfilerStop() { return cudaSuccess; }

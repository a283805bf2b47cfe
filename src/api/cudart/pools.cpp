// Memory pools. They keep their settings and count their use, but hold nothing back: memory that
// is never reused at once is what lets a late access be caught.
#include "api/cudart/pools.hpp"

#include <array>
#include <atomic>
#include <memory>

#include "runtime/allocations.hpp"
#include "runtime/handle_table.hpp"

namespace drylaunch::cudart {
namespace {

struct Pool {
  // From cudaMemPoolReuseFollowEventDependencies on.
  std::array<std::atomic<int>, 3> reusePolicies = {1, 1, 1};
  std::atomic<std::uint64_t> releaseThreshold = 0;
};

// Never destroyed, since static destructors may use pools.
runtime::HandleTable<Pool>& pools() {
  static auto& table = *new runtime::HandleTable<Pool>("memory pool", "cudaMemPoolCreate");
  return table;
}

cudaMemPool_t defaultPool() {
  static auto* const kPool = asPointer<cudaMemPool_t>(pools().add(std::make_shared<Pool>(), {}));
  return kPool;
}

std::atomic<cudaMemPool_t> chosenPool = nullptr;

bool isReusePolicy(cudaMemPoolAttr attribute) {
  return attribute >= cudaMemPoolReuseFollowEventDependencies &&
         attribute <= cudaMemPoolReuseAllowInternalDependencies;
}

bool isHighWaterMark(cudaMemPoolAttr attribute) {
  return attribute == cudaMemPoolAttrReservedMemHigh || attribute == cudaMemPoolAttrUsedMemHigh;
}

}  // namespace

cudaMemPool_t currentPool() {
  cudaMemPool_t chosen = chosenPool;
  return chosen != nullptr ? chosen : defaultPool();
}

void requirePool(const Call& call, cudaMemPool_t pool) {
  static_cast<void>(pools().get(call, addressOf(pool)));
}

}  // namespace drylaunch::cudart

using namespace drylaunch;
using namespace drylaunch::cudart;

cudaError_t cudaDeviceGetDefaultMemPool(cudaMemPool_t* memPool, int device) {
  return entry(__func__, [&](const Call& call) {
    requireDevice(call, device);
    call.answer(0, memPool, defaultPool());
  });
}

cudaError_t cudaDeviceGetMemPool(cudaMemPool_t* memPool, int device) {
  return entry(__func__, [&](const Call& call) {
    requireDevice(call, device);
    call.answer(0, memPool, currentPool());
  });
}

cudaError_t cudaDeviceSetMemPool(int device, cudaMemPool_t memPool) {
  return entry(__func__, [&](const Call& call) {
    requireDevice(call, device);
    requirePool(call, memPool);
    chosenPool = memPool;
  });
}

cudaError_t cudaMemPoolCreate(cudaMemPool_t* memPool, const cudaMemPoolProps* poolProps) {
  return entry(__func__, [&](const Call& call) {
    call.require(poolProps != nullptr, "the properties are null");
    call.require(poolProps->allocType != cudaMemAllocationTypeInvalid, "`allocType` is not set");
    if (poolProps->location.type != cudaMemLocationTypeDevice ||
        poolProps->allocType != cudaMemAllocationTypePinned) {
      call.unsupported("for host or managed memory");
    }
    requireDevice(call, poolProps->location.id);
    call.answer(0, memPool,
                asPointer<cudaMemPool_t>(pools().add(std::make_shared<Pool>(), call.site())));
  });
}

cudaError_t cudaMemPoolDestroy(cudaMemPool_t memPool) {
  return entry(__func__, [&](const Call& call) {
    call.require(memPool != defaultPool(), "the default pool cannot be destroyed");
    pools().destroy(call, addressOf(memPool));
    chosenPool.compare_exchange_strong(memPool, nullptr);
  });
}

cudaError_t cudaMemPoolTrimTo(cudaMemPool_t memPool, size_t /*minBytesToKeep*/) {
  return entry(__func__, [&](const Call& call) { requirePool(call, memPool); });
}

cudaError_t cudaMemPoolSetAttribute(cudaMemPool_t memPool, cudaMemPoolAttr attr, void* value) {
  return entry(__func__, [&](const Call& call) {
    const std::shared_ptr<Pool> pool = pools().get(call, addressOf(memPool));
    call.require(value != nullptr, "the value is null");
    if (isReusePolicy(attr)) {
      pool->reusePolicies.at(attr - cudaMemPoolReuseFollowEventDependencies) =
          *static_cast<const int*>(value);
    } else if (attr == cudaMemPoolAttrReleaseThreshold) {
      pool->releaseThreshold = *static_cast<const std::uint64_t*>(value);
    } else {
      call.require(isHighWaterMark(attr), "that attribute cannot be set");
      runtime::poolUse(addressOf(memPool), true);
    }
  });
}

cudaError_t cudaMemPoolGetAttribute(cudaMemPool_t memPool, cudaMemPoolAttr attr, void* value) {
  return entry(__func__, [&](const Call& call) {
    const std::shared_ptr<Pool> pool = pools().get(call, addressOf(memPool));
    answerNoUnless(attr > 0 && attr <= cudaMemPoolAttrUsedMemHigh, Status::InvalidValue);
    if (isReusePolicy(attr)) {
      call.answer(2, static_cast<int*>(value),
                  pool->reusePolicies.at(attr - cudaMemPoolReuseFollowEventDependencies));
      return;
    }
    const runtime::PoolUse use = runtime::poolUse(addressOf(memPool), false);
    const std::uint64_t used = isHighWaterMark(attr) ? use.highest : use.current;
    call.answer(2, static_cast<std::uint64_t*>(value),
                attr == cudaMemPoolAttrReleaseThreshold ? pool->releaseThreshold.load() : used);
  });
}

cudaError_t cudaMemPoolSetAccess(cudaMemPool_t memPool, const cudaMemAccessDesc* descList,
                                 size_t count) {
  return entry(__func__, [&](const Call& call) {
    requirePool(call, memPool);
    call.require(descList != nullptr || count == 0, "the list is null");
    for (std::size_t index = 0; index < count; ++index) {
      requireDevice(call, descList[index].location.id);
      call.require(descList[index].flags == cudaMemAccessFlagsProtReadWrite,
                   "a device keeps full access to its own pool");
    }
  });
}

cudaError_t cudaMemPoolGetAccess(cudaMemAccessFlags* flags, cudaMemPool_t memPool,
                                 cudaMemLocation* location) {
  return entry(__func__, [&](const Call& call) {
    requirePool(call, memPool);
    call.require(location != nullptr, "the location is null");
    const bool own = location->type == cudaMemLocationTypeDevice && location->id == 0;
    call.answer(0, flags, own ? cudaMemAccessFlagsProtReadWrite : cudaMemAccessFlagsProtNone);
  });
}

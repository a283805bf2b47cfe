// `malloc` and `free` in kernels. Each block is an allocation of its own, checked like any other.
#include <mutex>

#include "engine/exec/built_ins.hpp"
#include "engine/explain/control_findings.hpp"

namespace drylaunch::engine {
namespace {

class HeapProvenance final : public memory::Provenance {
 public:
  HeapProvenance(std::shared_ptr<const KernelCode> code, ir::PlaceId place)
      : allocated_{.code = std::move(code), .place = place} {}

  // False if another thread got there first.
  bool markFreed(std::shared_ptr<const KernelCode> code, ir::PlaceId place) {
    const std::scoped_lock lock(mutex_);
    if (freed_.code) return false;
    freed_ = {.code = std::move(code), .place = place};
    return true;
  }

  [[nodiscard]] memory::Description describe() const override {
    const std::scoped_lock lock(mutex_);
    memory::Description description;
    description.allocator = "malloc";
    description.allocatedAt = allocated_.code->places.locate(allocated_.place);
    if (freed_.code) description.freedAt = freed_.code->places.locate(freed_.place);
    return description;
  }

 private:
  struct Where {
    std::shared_ptr<const KernelCode> code;
    ir::PlaceId place = 0;
  };
  mutable std::mutex mutex_;
  Where allocated_;
  Where freed_;
};

// Null when the heap is full.
Address allocate(LaunchState& launch, std::uint64_t size, ir::PlaceId place) {
  DeviceState& device = launch.device;
  if (size > device.heapLimit) return 0;
  if (device.heapUsed.fetch_add(size) + size <= device.heapLimit) {
    const memory::Allocation* const allocation =
        device.memory.allocate(memory::Kind::DeviceHeap, size,
                               std::make_shared<HeapProvenance>(launch.launch.kernel->code, place));
    if (allocation != nullptr) return allocation->address;
  }
  device.heapUsed -= size;
  return 0;
}

}  // namespace

void runMalloc(const Context& context, const ir::Instruction& instruction) {
  const Register& sizes = context.source(instruction, 0);
  context.use(sizes, instruction, Usage::Control);
  auto& addresses = context.core.scratch.addresses;
  context.active.lanes.forEach([&](unsigned lane) {
    addresses[lane] = allocate(context.launch, sizes.at(lane), instruction.place);
  });
  Register& result = context.result(instruction);
  result.assign(reinterpret_cast<const std::byte*>(addresses.data()), context.active,
                context.spares(instruction));
  result.clearTaint(context.active, context.spares(instruction));
}

void runFree(const Context& context, const ir::Instruction& instruction) {
  const Register& pointers = context.source(instruction, 0);
  DeviceState& device = context.launch.device;
  (context.active.lanes - context.use(pointers, instruction, Usage::Addressing))
      .forEach([&](unsigned lane) {
        const Address address = pointers.at(lane);
        if (address == 0) return;
        memory::Allocation* const allocation = device.memory.find(address);
        auto* const provenance = allocation != nullptr && allocation->address == address
                                     ? dynamic_cast<HeapProvenance*>(allocation->provenance.get())
                                     : nullptr;
        if (provenance == nullptr ||
            !provenance->markFreed(context.launch.launch.kernel->code, instruction.place)) {
          return reportBadFree(context, instruction, lane, allocation, address);
        }
        device.heapUsed -= allocation->size;
        device.memory.release(*allocation);
      });
}

}  // namespace drylaunch::engine

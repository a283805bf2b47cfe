#include "runtime/device.hpp"

#include <algorithm>

#include "runtime/context.hpp"

namespace drylaunch::runtime {

MemoryUse memoryUse() {
  const memory::AddressSpace& memory = context().memory;
  const std::uint64_t total = memory.capacity();
  return {.free = total - std::min(total, memory.bytesInUse()), .total = total};
}

void setHeapLimit(std::uint64_t bytes) { context().setHeapLimit(bytes); }

void synchroniseDevice(const Call& call) {
  call.requireUsableDevice();
  context().wait(context().queue.issued());
}

void resetDevice(const Call& call) {
  finishPendingWork();
  context().reset(call);
}

void finishPendingWork() {
  if (!contextIsInUse() || WorkQueue::insideCallback()) return;
  const ordering::Clock all = context().queue.issued();
  context().queue.wait(all, all);
  context().output.flush();
}

}  // namespace drylaunch::runtime

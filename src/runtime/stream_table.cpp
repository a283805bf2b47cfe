#include "runtime/stream_table.hpp"

#include <atomic>
#include <utility>

namespace drylaunch::runtime {
namespace {

using Kind = StreamIdentity::Kind;
using StreamPointer = std::shared_ptr<const Stream>;

std::atomic<std::uint64_t> streamCount = 0;

StreamPointer defaultStream(WorkQueue& queue, Kind kind) {
  StreamIdentity identity;
  identity.kind = kind;
  return std::make_shared<Stream>(queue, identity, 0);
}

}  // namespace

Stream::Stream(WorkQueue& queue, StreamIdentity identity, int priority)
    : queue_(queue),
      identity_(identity),
      properties_{
          .blocking = identity.kind < Kind::NonBlocking, .priority = priority, .id = ++streamCount},
      lane_(identity.kind == Kind::Legacy ? ordering::kLegacyLane
                                          : queue.open(properties_.blocking)) {}

Stream::~Stream() { queue_.close(lane_); }

std::shared_ptr<const Operation> Stream::submit(
    const Call& call, Operation::Kind kind, Scheduler::Work work,
    std::shared_ptr<const engine::Kernel> kernel) const {
  Operation operation;
  operation.kind = kind;
  operation.function = call.function();
  operation.site = call.site();
  operation.stream = identity_;
  operation.kernel = std::move(kernel);
  return queue_.submit(lane_, std::move(operation), std::move(work));
}

StreamTable::StreamTable(WorkQueue& queue)
    : queue_(queue), legacy_(defaultStream(queue, Kind::Legacy)) {
  pthread_key_create(&perThread_, [](void* stream) {
    std::default_delete<StreamPointer>()(static_cast<StreamPointer*>(stream));
  });
}

StreamPointer StreamTable::get(const Call& call, StreamHandle handle) {
  if (handle == StreamHandle::Legacy) return legacy_;
  if (handle != StreamHandle::PerThread) return created.get(call, static_cast<Handle>(handle));
  if (pthread_getspecific(perThread_) == nullptr) {
    auto stream = std::make_unique<StreamPointer>(defaultStream(queue_, Kind::PerThread));
    pthread_setspecific(perThread_, stream.release());
  }
  return *static_cast<StreamPointer*>(pthread_getspecific(perThread_));
}

void StreamTable::destroyAll(host::CallSite site) {
  created.destroyAll(site);
  events.destroyAll(site);
}

}  // namespace drylaunch::runtime

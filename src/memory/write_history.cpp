#include "memory/write_history.hpp"

#include <utility>

namespace drylaunch::memory {

void WriteHistory::record(TransferRecord transfer) {
  const std::scoped_lock lock(mutex_);
  transfer_ = std::move(transfer);
}

void WriteHistory::record(LaunchRecord launch) {
  const std::scoped_lock lock(mutex_);
  launch_ = std::move(launch);
}

std::optional<TransferRecord> WriteHistory::lastTransfer() const {
  const std::scoped_lock lock(mutex_);
  return transfer_;
}

std::optional<LaunchRecord> WriteHistory::lastLaunch() const {
  const std::scoped_lock lock(mutex_);
  return launch_;
}

}  // namespace drylaunch::memory

// What last wrote to an allocation, from which findings tell why some of its bytes were left out.
#pragma once

#include <cstdint>
#include <functional>
#include <mutex>
#include <optional>
#include <string>

#include "findings/finding.hpp"

namespace drylaunch::memory {

// A copy or a fill.
struct TransferRecord {
  std::string function;  // "cudaMemcpy", "cudaMemset"
  std::uint64_t offset = 0;
  std::uint64_t bytes = 0;
  std::function<Location()> site;
};

struct LaunchRecord {
  std::string kernel;
  std::uint64_t blocks = 0;
  std::uint64_t threadsPerBlock = 0;
  std::function<Location()> site;
};

// All methods are thread-safe.
class WriteHistory {
 public:
  void record(TransferRecord transfer);
  void record(LaunchRecord launch);
  [[nodiscard]] std::optional<TransferRecord> lastTransfer() const;
  [[nodiscard]] std::optional<LaunchRecord> lastLaunch() const;

 private:
  mutable std::mutex mutex_;
  std::optional<TransferRecord> transfer_;
  std::optional<LaunchRecord> launch_;
};

}  // namespace drylaunch::memory

// Tells when every core has found, since the last thing that changed, that its threads only wait.
#pragma once

#include <cstdint>
#include <mutex>

namespace drylaunch::engine {

// A core reads `epoch`, gives all its threads a turn, and then calls `changed` or `confirm`. It
// must not have been counted in the current epoch while it does anything else.
class StallWatch {
 public:
  void join() { change(+1); }
  void leave() { change(-1); }
  void changed() { change(0); }

  [[nodiscard]] std::uint64_t epoch() {
    const std::scoped_lock lock(mutex_);
    return epoch_;
  }

  // At most once per core and epoch. True for the last core.
  [[nodiscard]] bool confirm(std::uint64_t epoch) {
    const std::scoped_lock lock(mutex_);
    return epoch == epoch_ && ++confirmed_ == cores_;
  }

 private:
  void change(int cores) {
    const std::scoped_lock lock(mutex_);
    cores_ += cores;
    confirmed_ = 0;
    ++epoch_;
  }

  std::mutex mutex_;
  std::uint64_t epoch_ = 1;
  int cores_ = 0;
  int confirmed_ = 0;
};

}  // namespace drylaunch::engine

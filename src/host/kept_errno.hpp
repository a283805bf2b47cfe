#pragma once

#include <cerrno>

namespace drylaunch::host {

// We run between any two of the program's instructions, so errno must come back as it was.
class KeptErrno {
 public:
  KeptErrno() = default;
  KeptErrno(const KeptErrno&) = delete;
  KeptErrno& operator=(const KeptErrno&) = delete;
  ~KeptErrno() { errno = saved_; }

 private:
  int saved_ = errno;
};

}  // namespace drylaunch::host

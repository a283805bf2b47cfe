#pragma once

#include <atomic>
#include <string>

#include "host/call_site.hpp"
#include "memory/allocation.hpp"

namespace drylaunch::host {

// Describes an allocation that host code asked for, under the name of the user's variable.
class HostProvenance final : public memory::Provenance {
 public:
  // `allocator` is the API function, and `pointerArgument` the position of the argument that takes
  // the pointer (or, for cudaHostRegister, gives it).
  HostProvenance(std::string allocator, CallSite site, unsigned pointerArgument = 0);

  void setFreedAt(CallSite site) { freedAt_ = site; }
  [[nodiscard]] CallSite allocatedAt() const { return site_; }
  [[nodiscard]] const std::string& allocator() const { return allocator_; }

  [[nodiscard]] memory::Description describe() const override;
  [[nodiscard]] bool hostIsWatched() const override;

 private:
  std::string allocator_;
  CallSite site_;
  unsigned pointerArgument_;
  std::atomic<CallSite> freedAt_;
};

}  // namespace drylaunch::host

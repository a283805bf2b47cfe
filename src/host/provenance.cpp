#include "host/provenance.hpp"

#include <utility>

#include "host/variable_names.hpp"
#include "host/watch.hpp"

namespace drylaunch::host {

HostProvenance::HostProvenance(std::string allocator, CallSite site, unsigned pointerArgument)
    : allocator_(std::move(allocator)), site_(site), pointerArgument_(pointerArgument) {}

memory::Description HostProvenance::describe() const {
  const auto find = allocator_.ends_with("Register") ? nameOfArgument : nameOfOutPointer;
  VariableName variable = find(site_, allocator_, pointerArgument_);
  return {.name = std::move(variable.name),
          .allocator = allocator_,
          .allocatedAt = std::move(variable.location),
          .freedAt = freedAt_.load().location(),
          .elementSize = variable.elementSize};
}

bool HostProvenance::hostIsWatched() const { return isWatched(); }

}  // namespace drylaunch::host

// Which bytes of the program's own memory a copy left undefined.
//
// A mark is only a suspicion. It holds while the bytes show the fill pattern (see
// memory/fill_pattern.hpp) and belong to the object that they belonged to when they were marked, so
// unseen writes, frees and reused stack frames cannot turn it into a false alarm.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "host/located_object.hpp"
#include "memory/definedness.hpp"

namespace drylaunch::host {

struct HostCopy {
  CallSite site;
  std::uintptr_t destination = 0;
  std::uint64_t bytes = 0;
  LocatedObject object;  // around the destination
};

struct Mark {
  std::uintptr_t begin = 0;
  std::uintptr_t end = 0;
  memory::OriginId origin = memory::OriginId::None;  // None: the copy stopped short of these bytes
  std::shared_ptr<const HostCopy> copy;
};

// All methods are thread-safe.
class UndefinedMarks {
 public:
  // Replaces the marks that the bytes had.
  void add(Mark mark);
  void erase(std::uintptr_t begin, std::uintptr_t end);
  // For a load of bytes that need not all be defined: those that are not become defined zeros.
  void revealZeros(std::uintptr_t begin, std::uintptr_t end);
  // For a load of a scalar. If it is wholly undefined, returns its mark, all of whose bytes become
  // defined zeros.
  [[nodiscard]] std::optional<Mark> takeIfUndefined(std::uintptr_t begin, std::uintptr_t end);

  [[nodiscard]] bool hasOrigin(std::uintptr_t address);
  // Those that have an origin, with offsets from `begin`.
  [[nodiscard]] std::vector<memory::UndefinedRun> runsIn(std::uintptr_t begin, std::uintptr_t end);

 private:
  void eraseLocked(std::uintptr_t begin, std::uintptr_t end);
  void revealLocked(std::uintptr_t begin, std::uintptr_t end);

  std::mutex mutex_;
  std::map<std::uintptr_t, Mark> byEnd_;
};

}  // namespace drylaunch::host

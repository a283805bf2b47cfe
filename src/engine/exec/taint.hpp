// Which bits of a register are undefined, lane by lane, and where they came from.
#pragma once

#include <cstdint>
#include <vector>

#include "engine/exec/lane_mask.hpp"
#include "memory/origin.hpp"

namespace drylaunch::engine {

// An OriginId and what has happened to the value since. It fits where an OriginId does, so shared
// memory can hold it.
class Lineage {
 public:
  constexpr Lineage() = default;
  constexpr explicit Lineage(memory::OriginId stored) : bits_(static_cast<std::uint32_t>(stored)) {}
  // Of a value that is missing because of a bug that was already reported. Using it is no finding.
  static constexpr Lineage excused() { return Lineage(memory::OriginId{kExcused}); }

  [[nodiscard]] constexpr memory::OriginId origin() const {
    return memory::OriginId{bits_ & ~kComputed};
  }
  [[nodiscard]] constexpr memory::OriginId stored() const { return memory::OriginId{bits_}; }
  [[nodiscard]] constexpr bool isExcused() const { return (bits_ & ~kComputed) == kExcused; }
  // Arithmetic was done on the value; it was not merely copied.
  [[nodiscard]] constexpr bool isComputed() const { return (bits_ & kComputed) != 0; }
  [[nodiscard]] constexpr Lineage computed() const {
    return Lineage(memory::OriginId{bits_ | kComputed});
  }
  friend constexpr bool operator==(Lineage, Lineage) = default;

 private:
  static constexpr std::uint32_t kComputed = 1U << 31;
  static constexpr std::uint32_t kExcused = kComputed - 1;
  std::uint32_t bits_ = 0;
};

struct Undefined {
  std::uint64_t bits = 0;
  Lineage lineage;

  friend bool operator==(const Undefined&, const Undefined&) = default;
};

constexpr std::uint64_t lowBits(unsigned count) {
  return count >= 64 ? ~std::uint64_t{0} : (std::uint64_t{1} << count) - 1;
}

// Nearly always empty, and otherwise nearly always one group.
class Taint {
 public:
  struct Group {
    LaneMask lanes;
    Undefined undefined;
  };

  [[nodiscard]] bool empty() const { return groups_.empty(); }
  [[nodiscard]] const std::vector<Group>& groups() const { return groups_; }
  [[nodiscard]] LaneMask lanes() const;
  [[nodiscard]] Undefined at(unsigned lane) const;
  // The same, narrowing `alike` to the lanes that are undefined in just the same way.
  [[nodiscard]] Undefined at(unsigned lane, LaneMask& alike) const;

  void clear() { groups_.clear(); }
  // Adds undefined bits. A lane that has some already keeps their lineage.
  void add(LaneMask lanes, Undefined undefined);
  // Makes bits defined.
  void define(const LaneMask& lanes, std::uint64_t bits = ~std::uint64_t{0});
  // Adds `(other >> right & mask) << left` for some lanes.
  void addShifted(const Taint& other, const LaneMask& lanes, unsigned right = 0,
                  std::uint64_t mask = ~std::uint64_t{0}, unsigned left = 0);

 private:
  void insert(const LaneMask& lanes, Undefined undefined);
  template <class Change>
  void change(const LaneMask& lanes, Change newBits);

  std::vector<Group> groups_;  // disjoint, and none is empty
};

}  // namespace drylaunch::engine

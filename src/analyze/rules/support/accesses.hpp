// Reads and writes, and the objects that they leave.
#pragma once

#include <optional>
#include <vector>

#include "analyze/rules/support/reach.hpp"
#include "analyze/rules/support/review.hpp"

namespace drylaunch::analyze {

// The address that a read, a write or an atomic uses; null for other events.
[[nodiscard]] const Value* addressOf(const Step& step);
// The type at that address.
[[nodiscard]] const Type& accessedType(const Step& step);

[[nodiscard]] bool isDynamicShared(const Object& object);

// An access, a copy or a fill that leaves its object.
struct Overrun {
  Step step;
  const Transfer* transfer = nullptr;  // null for an access
  const Operand* operand = nullptr;
  const Object* object = nullptr;
  Number start;  // in bytes
  Number capacity;
  Span capacitySpan;  // an allocator's argument, or a launch's for dynamic shared memory
  const Type* element = nullptr;  // what the object is used to hold; may be null
  Reach reach;

  // A wrong size explains every overrun of the object, and a wrong use only itself.
  enum class Blame : std::uint8_t { Size, Use };

  [[nodiscard]] const char* rule() const;
  // A report that says what is left by how much, and where it was allocated.
  [[nodiscard]] Report report(Blame blame = Blame::Size) const;
};

[[nodiscard]] std::vector<Overrun> findOverruns(const Review& review);

}  // namespace drylaunch::analyze

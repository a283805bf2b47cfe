// How far an access reaches, shown by example.
//
// The search looks for values of the thread, block and loop counters that satisfy every condition
// around the access, so what it finds really happens; it climbs greedily, so it can miss. A size
// that is only known as `n` is tried with small and large, round and uneven values, and counts
// only if all of them agree. A condition that could limit the counters but cannot be evaluated
// ends the search with no answer.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "analyze/rules/support/review.hpp"

namespace drylaunch::analyze {

// All in one unit, bytes or elements.
struct Reach {
  std::int64_t begin = 0;
  std::int64_t end = 0;
  std::int64_t capacity = 0;
  // The numbers are those for one value of the unknowns, and are not to be shown.
  bool isExample = false;
  // It stays inside if the unknowns are round numbers.
  bool onlyIfUneven = false;
  // The `<` conditions that hold with nothing to spare at the far end.
  std::vector<const Guard*> limits;
};

// Of `length` units at `start`, in an object of `capacity`.
[[nodiscard]] std::optional<Reach> findReach(const Step& step, const Number& start,
                                             const Number& length, const Number& capacity);
// The same, but only if it leaves the object.
[[nodiscard]] std::optional<Reach> findOverrun(const Step& step, const Number& start,
                                               const Number& length, const Number& capacity);

// Whether some thread gets here in the first round of every loop, once its function is called.
[[nodiscard]] bool isReached(const Step& step);

}  // namespace drylaunch::analyze

#pragma once

#include <bit>
#include <concepts>

namespace drylaunch::checks {

// Calls `visit` with the position of each set bit, lowest first.
template <std::unsigned_integral Word, class Visit>
inline void forEachBit(Word bits, Visit&& visit) {
  for (; bits != 0; bits &= bits - 1) visit(static_cast<unsigned>(std::countr_zero(bits)));
}

}  // namespace drylaunch::checks

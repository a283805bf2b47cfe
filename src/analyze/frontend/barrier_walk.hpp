// Follows one thread through a kernel, to learn which barriers it meets.
//
// Only integers that come from constants, the thread's position and the launch's arguments are
// known. The walk ends at the first unknown condition that could change which barrier is next, so
// what it reports does happen; it misses barriers under conditions that are read from memory.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "analyze/frontend/unit.hpp"

namespace drylaunch::analyze {

using Triple = std::array<std::int64_t, 3>;

struct Decision {
  const clang::Expr* condition = nullptr;
  bool holds = false;
  friend bool operator==(const Decision&, const Decision&) = default;
};

// The way from one barrier to the next.
struct Leg {
  std::vector<Decision> decisions;
  const clang::CallExpr* barrier = nullptr;  // null if the thread ends instead
};

// Whether the statement, or a function that it calls, has a barrier for the whole block.
class BarrierIndex {
 public:
  [[nodiscard]] bool waitsIn(const clang::Stmt* statement);

 private:
  std::map<const clang::Stmt*, bool> known_;
};

// A size of 0 in `use` is unknown.
[[nodiscard]] std::vector<Leg> walkThread(const Unit& unit, BarrierIndex& barriers,
                                          const clang::FunctionDecl& kernel, const KernelUse& use,
                                          const Triple& block, const Triple& thread);

}  // namespace drylaunch::analyze

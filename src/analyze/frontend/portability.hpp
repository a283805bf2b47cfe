#pragma once

#include "analyze/frontend/unit.hpp"

namespace drylaunch::analyze {

// Whether the function has a body that would compile for `side` (Host or Device), once the user's
// functions that it calls were declared for that side too.
[[nodiscard]] bool couldRunOn(const Unit& unit, const clang::FunctionDecl& function, Side side);

// threadIdx, blockIdx, blockDim or gridDim.
[[nodiscard]] bool isThreadVariable(const clang::ValueDecl& declaration);

// A `__device__`, `__constant__` or `__shared__` variable that is not managed.
[[nodiscard]] bool livesOnDevice(const clang::VarDecl& variable);

// A variable with static storage that device code cannot reach.
[[nodiscard]] bool livesOnHost(const clang::VarDecl& variable);

}  // namespace drylaunch::analyze

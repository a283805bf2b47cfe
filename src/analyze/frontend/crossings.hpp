#pragma once

#include <optional>
#include <string>

#include "analyze/frontend/unit.hpp"

namespace drylaunch::analyze {

// A use, in `caller`, of something that exists only on the other side.
struct Crossing {
  const Message* message = nullptr;
  const clang::FunctionDecl* caller = nullptr;
  const clang::FunctionDecl* callee = nullptr;  // null unless it is known
  std::string name;
  bool isVariable = false;
};

// Nothing for a message of another kind.
[[nodiscard]] std::optional<Crossing> crossingIn(const Unit& unit, const Message& message);

// The function that a message names first, or null.
[[nodiscard]] const clang::FunctionDecl* functionIn(const Message& message);

}  // namespace drylaunch::analyze

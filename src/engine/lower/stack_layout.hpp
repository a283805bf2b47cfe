// Splits a function's local memory into its variables.
//
// The compiler puts all of a function's locals into one "depot", which %SP points at. DWARF gives
// the extent of the named ones, and each `add %SP, K` starts a variable too.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "ptx/module.hpp"

namespace drylaunch::engine {

struct StackLayout {
  struct Piece {
    std::uint64_t offset = 0;
    std::uint64_t size = 0;
    const ptx::SourceVariable* source = nullptr;
  };

  std::optional<std::uint32_t> depot;  // into Body::variables; nothing if it cannot be split
  std::vector<Piece> pieces;           // they cover the depot, in order
  std::vector<bool> pointsAtDepot;     // by register
  // By register: the source variable whose value it holds, or is copied to.
  std::vector<const ptx::SourceVariable*> names;

  // An offset outside the depot belongs to the nearest piece.
  [[nodiscard]] std::size_t pieceAt(std::int64_t offset) const;
  [[nodiscard]] bool isDepotPointer(const ptx::Operand& operand) const {
    return depot && operand.kind == ptx::Operand::Kind::Register && pointsAtDepot[operand.index];
  }
  // Whether the instruction only sets %SP or %SPL.
  [[nodiscard]] bool setsDepotPointer(const ptx::Instruction& instruction) const;
  // Whether it is `add result, %SP, K`.
  [[nodiscard]] bool takesAddress(const ptx::Instruction& instruction) const;
};

[[nodiscard]] StackLayout layOutStack(const ptx::Body& body);

}  // namespace drylaunch::engine

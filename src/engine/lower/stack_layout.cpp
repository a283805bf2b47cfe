#include "engine/lower/stack_layout.hpp"

#include <algorithm>
#include <map>
#include <ranges>

namespace drylaunch::engine {
namespace {

using Kind = ptx::Operand::Kind;

std::vector<const ptx::SourceVariable*> registerNames(const ptx::Body& body) {
  std::vector<const ptx::SourceVariable*> names;
  names.reserve(body.registers.size());
  for (const ptx::Register& each : body.registers) names.push_back(each.source);
  // Where paths meet, the variable's value arrives in a register that DWARF does not mention.
  for (const ptx::Instruction& move : body.instructions | std::views::reverse) {
    if (move.opcode != ptx::Opcode::Mov || move.operands.size() != 2) continue;
    const ptx::Operand& to = move.operands[0];
    const ptx::Operand& from = move.operands[1];
    if (to.kind == Kind::Register && from.kind == Kind::Register && names[from.index] == nullptr) {
      names[from.index] = names[to.index];
    }
  }
  return names;
}

// The sizes of the pieces that are known to exist, by offset; 0 where only the start is known.
using Starts = std::map<std::uint64_t, const ptx::SourceVariable*>;

Starts namedStarts(const ptx::Body& body, std::uint32_t depot) {
  Starts starts;
  for (const ptx::StackVariable& variable : body.stackVariables) {
    if (variable.variable != depot || variable.source == nullptr) continue;
    const ptx::SourceVariable*& source = starts[variable.offset];
    if (source == nullptr || source->size < variable.source->size) source = variable.source;
  }
  return starts;
}

void cut(StackLayout& layout, Starts starts, std::uint64_t depotSize) {
  starts.try_emplace(0);
  std::uint64_t covered = 0;
  for (auto start = starts.begin(); start != starts.end() && start->first < depotSize; ++start) {
    const auto [offset, source] = *start;
    if (offset < covered) continue;
    if (source != nullptr && source->size != 0) {
      covered = std::min(offset + source->size, depotSize);
      starts.try_emplace(covered);
    } else {
      const auto next = std::next(start);
      covered = next == starts.end() ? depotSize : std::min(next->first, depotSize);
    }
    layout.pieces.push_back({.offset = offset, .size = covered - offset, .source = source});
  }
}

}  // namespace

std::size_t StackLayout::pieceAt(std::int64_t offset) const {
  const auto after = std::ranges::upper_bound(
      pieces, std::max<std::int64_t>(offset, 0), {},
      [](const Piece& piece) { return static_cast<std::int64_t>(piece.offset); });
  return after - pieces.begin() - 1;
}

bool StackLayout::setsDepotPointer(const ptx::Instruction& instruction) const {
  return (instruction.opcode == ptx::Opcode::Mov || instruction.opcode == ptx::Opcode::Cvta) &&
         !instruction.operands.empty() && isDepotPointer(instruction.operands[0]);
}

bool StackLayout::takesAddress(const ptx::Instruction& instruction) const {
  return instruction.opcode == ptx::Opcode::Add && instruction.operands.size() == 3 &&
         isDepotPointer(instruction.operands[1]) && instruction.operands[2].kind == Kind::Integer;
}

StackLayout layOutStack(const ptx::Body& body) {
  StackLayout layout;
  layout.names = registerNames(body);
  const auto depot = std::ranges::find_if(body.variables, [](const ptx::Variable& variable) {
    return variable.name.starts_with("__local_depot") && variable.size != 0;
  });
  if (depot == body.variables.end()) return layout;
  layout.depot = depot - body.variables.begin();
  for (const ptx::Register& each : body.registers) {
    layout.pointsAtDepot.push_back(each.name == "%SP" || each.name == "%SPL");
  }

  Starts starts = namedStarts(body, *layout.depot);
  for (const ptx::Instruction& instruction : body.instructions) {
    if (layout.takesAddress(instruction)) {
      starts.try_emplace(instruction.operands[2].bits);
    } else if (!layout.setsDepotPointer(instruction) &&
               std::ranges::any_of(instruction.operands, [&](const ptx::Operand& operand) {
                 return layout.isDepotPointer(operand);
               })) {
      layout.depot.reset();
      return layout;
    }
  }
  cut(layout, std::move(starts), depot->size);
  return layout;
}

}  // namespace drylaunch::engine

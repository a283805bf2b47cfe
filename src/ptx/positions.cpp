#include "ptx/positions.hpp"

#include <limits>

namespace drylaunch::ptx {

PositionTable::PositionTable(std::vector<Position>& positions) : positions_(positions) {
  intern({});
}

std::uint32_t PositionTable::intern(const Position& position) {
  const Place place{position.file, position.line, position.column};
  const auto [entry, isNew] =
      indices_.try_emplace({place, position.inlinedAt, position.inlinedName},
                           static_cast<std::uint32_t>(positions_.size()));
  if (isNew) {
    positions_.push_back(position);
  }
  return latest_[place] = entry->second;
}

std::uint32_t PositionTable::latestAt(const Position& place) {
  const auto found = latest_.find({place.file, place.line, place.column});
  return found != latest_.end() ? found->second : intern(place);
}

void fillMissingPositions(Body& body) {
  std::vector<Instruction>& instructions = body.instructions;
  const std::size_t count = instructions.size();
  // Distances along the function, where the edge of a basic block outweighs any run of code.
  std::vector<bool> startsBlock(count + 1);
  for (const std::uint32_t label : body.labels) {
    startsBlock[label] = true;
  }
  std::vector<std::uint64_t> coordinates(count);
  for (std::size_t i = 1; i < count; ++i) {
    const bool edge = startsBlock[i] || instructions[i - 1].opcode == Opcode::Bra;
    coordinates[i] = coordinates[i - 1] + (edge ? count : 1);
  }

  const auto hasLine = [&](std::size_t i) {
    return body.positions[instructions[i].position].line != 0;
  };
  for (std::size_t first = 0; first < count; ++first) {
    std::size_t end = first;
    while (end < count && !hasLine(end)) {
      ++end;
    }
    constexpr auto kFar = std::numeric_limits<std::uint64_t>::max();
    for (std::size_t i = first; i < end; ++i) {
      const std::uint64_t back = first > 0 ? coordinates[i] - coordinates[first - 1] : kFar;
      const std::uint64_t forward = end < count ? coordinates[end] - coordinates[i] : kFar;
      const bool isAlone = back == kFar && forward == kFar;
      instructions[i].position =
          isAlone ? 0 : instructions[back <= forward ? first - 1 : end].position;
    }
    first = end;
  }
}

}  // namespace drylaunch::ptx

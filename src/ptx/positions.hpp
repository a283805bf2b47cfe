// Builds a function's table of source positions.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <string_view>
#include <tuple>
#include <vector>

#include "ptx/module.hpp"

namespace drylaunch::ptx {

// A position's `inlinedAt` is always an earlier position, so every chain ends.
class PositionTable {
 public:
  explicit PositionTable(std::vector<Position>& positions);

  std::uint32_t intern(const Position& position);
  // `inlined_at` names only a file, line and column. It means the latest `.loc` there, which may be
  // inlined code itself.
  std::uint32_t latestAt(const Position& place);

 private:
  using Place = std::array<std::uint32_t, 3>;

  std::vector<Position>& positions_;
  std::map<std::tuple<Place, std::uint32_t, std::string_view>, std::uint32_t> indices_;
  std::map<Place, std::uint32_t> latest_;
};

// Gives each instruction on line 0 the position of the nearest one that has a line, in its own
// basic block if there is one.
void fillMissingPositions(Body& body);

}  // namespace drylaunch::ptx

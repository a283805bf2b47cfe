// Recovers inlining chains under -G, where `.loc` gives only the innermost line.
#pragma once

#include <cstdint>
#include <string_view>
#include <unordered_map>

#include "ptx/dwarf.hpp"
#include "ptx/module.hpp"
#include "ptx/positions.hpp"

namespace drylaunch::ptx {

// The instruction that follows each label of a function.
using LabelPlaces = std::unordered_map<std::string_view, std::uint32_t>;

void addInliningChains(const DwarfTree& tree, const DwarfEntry& function, const LabelPlaces& labels,
                       PositionTable& positions, Body& body);

}  // namespace drylaunch::ptx

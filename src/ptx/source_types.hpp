// Describes a DWARF variable in the words of its declaration.
#pragma once

#include "ptx/dwarf.hpp"
#include "ptx/module.hpp"

namespace drylaunch::ptx {

[[nodiscard]] SourceVariable describeVariable(const DwarfTree& tree, const DwarfEntry& variable);

}  // namespace drylaunch::ptx

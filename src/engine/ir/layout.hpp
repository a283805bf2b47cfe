#pragma once

#include "engine/ir/ir.hpp"

namespace drylaunch::engine::ir {

// Orders sorted blocks so that each comes after all that lead to it, loops aside, and so that no
// block stands inside a loop that it is not part of. Lanes that leave a loop early then wait for
// the rest.
void layOutBlocks(Function& function);

}  // namespace drylaunch::engine::ir

#pragma once

#include "engine/exec/block.hpp"

namespace drylaunch::engine {

// Runs a gang until each of its paths waits, has yielded or has exited, or its time is up.
void interpret(LaunchState& launch, Core& core, Block& block, Gang& gang);

}  // namespace drylaunch::engine

#pragma once

#include "engine/exec/launch_state.hpp"

namespace drylaunch::engine {

// Runs blocks of the launch on the calling thread until none is left. It runs one at a time, but
// starts more whenever all that it has are waiting, since they may be waiting for those.
void work(LaunchState& launch);

}  // namespace drylaunch::engine

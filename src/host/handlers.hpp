// Judges the accesses that the hooks in the user's program (src/hooks) could not let pass at once.
#pragma once

#include "hooks/hook_table.hpp"

namespace drylaunch::host {

[[nodiscard]] const hooks::Handlers& hookHandlers();

}  // namespace drylaunch::host

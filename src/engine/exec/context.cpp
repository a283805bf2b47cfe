#include "engine/exec/context.hpp"

namespace drylaunch::engine {

LaneMask Context::use(const Taint& taint, const LaneMask& lanes, const ir::Instruction& instruction,
                      Usage usage, const Target& stored) const {
  LaneMask undefined;
  for (const Taint::Group& group : taint.groups()) {
    const LaneMask users = group.lanes & lanes;
    const Lineage lineage = group.undefined.lineage;
    if (users.empty()) continue;
    const bool known = lineage.isExcused() || !launch.checksEverything();
    if (lineage.isExcused() || !known) undefined |= users;
    if (known || (usage == Usage::Stored && !lineage.isComputed())) continue;
    launch.log.add(UndefinedUse{.usage = usage,
                                .place = instruction.place,
                                .origin = lineage.origin(),
                                .stored = stored,
                                .tally = {}},
                   culprits(users));
  }
  return undefined;
}

}  // namespace drylaunch::engine

// How undefined bits pass through operations: exactly for those that move or mask bits, and in
// the manner of a carry for integer sums and products. Anything else spoils its whole result.
#include "engine/exec/compute.hpp"

#include <bit>

namespace drylaunch::engine {
namespace {

using semantics::Flow;
using semantics::kMaxSources;
using semantics::Meaning;
using semantics::Operation;

struct Inputs {
  std::array<std::uint64_t, kMaxSources> values{};
  std::array<Undefined, kMaxSources> undefined{};

  // An excused value wins, since it explains whatever follows from it.
  [[nodiscard]] Lineage lineage() const {
    Lineage chosen;
    for (const Undefined& each : undefined) {
      if (each.bits != 0 && (chosen == Lineage() || each.lineage.isExcused()))
        chosen = each.lineage;
    }
    return chosen;
  }
};

bool multipliesIntegers(const Operation& operation) {
  using enum Meaning;
  return operation.meaning == Multiply32 || operation.meaning == Multiply64 ||
         operation.meaning == MultiplyWideUnsigned;
}

bool carriesUpwards(const Operation& operation) {
  return operation.meaning >= Meaning::Add32 && operation.meaning <= Meaning::MultiplyAdd32;
}

// Whether the result's undefined bits can depend on the value of a source.
bool dependsOnValue(const Operation& operation, unsigned source) {
  switch (operation.flow) {
    case Flow::Rearrange: return (operation.dataSources >> source & 1) == 0;
    case Flow::And:
    case Flow::Or: return true;
    case Flow::Select: return source == 2;
    default: return source == 1 && multipliesIntegers(operation);
  }
}

Undefined spoiled(const Inputs& in) {
  return {.bits = lowBits(64), .lineage = in.lineage().computed()};
}

Undefined rearranged(const Operation& operation, const Inputs& in, unsigned dataSources) {
  std::array<std::uint64_t, kMaxSources> masks = in.values;
  for (unsigned source = 0; source < operation.sourceCount; ++source) {
    if ((dataSources >> source & 1) != 0) {
      masks[source] = in.undefined[source].bits;
    } else if (in.undefined[source].bits != 0) {
      return spoiled(in);
    }
  }
  return {.bits = operation.scalar(operation, masks.data()), .lineage = in.lineage()};
}

Undefined resultOf(const Operation& operation, const Inputs& in) {
  const std::uint64_t left = in.undefined[0].bits;
  const std::uint64_t right = in.undefined[1].bits;
  const auto bitwise = [&](std::uint64_t leftLetsThrough, std::uint64_t rightLetsThrough) {
    return Undefined{.bits = (left & right) | (left & rightLetsThrough) | (right & leftLetsThrough),
                     .lineage = in.lineage()};
  };
  switch (operation.flow) {
    case Flow::Rearrange: return rearranged(operation, in, operation.dataSources);
    case Flow::And: return bitwise(in.values[0], in.values[1]);
    case Flow::Or: return bitwise(~in.values[0], ~in.values[1]);
    case Flow::Xor:
      return {.bits = left | right | in.undefined[2].bits, .lineage = in.lineage().computed()};
    case Flow::Select:
      if (in.undefined[2].bits == 0) return in.undefined[in.values[2] != 0 ? 0 : 1];
      return {.bits = lowBits(64), .lineage = in.undefined[2].lineage.computed()};
    default: break;
  }
  // Optimised code packs fields with a multiplication by a power of two.
  if (multipliesIntegers(operation) && right == 0 && std::popcount(in.values[1]) <= 1) {
    Undefined shifted = rearranged(operation, in, 1);
    if (operation.meaning != Meaning::MultiplyWideUnsigned)
      shifted.lineage = shifted.lineage.computed();
    return shifted;
  }
  if (!carriesUpwards(operation)) return spoiled(in);
  const std::uint64_t any = left | right | in.undefined[2].bits;
  return {.bits = any | (0 - any), .lineage = in.lineage().computed()};
}

void addDivisionsByZero(const Context& context, const ir::Instruction& instruction, Taint& taint) {
  const Register& divisor = context.source(instruction, 1);
  LaneMask zero;
  if (divisor.uniform()) {
    if (divisor.uniformBits() == 0) zero = context.active.lanes;
  } else if (!divisor.wide()) {
    zero = context.active.lanes - laneLoops().nonZero(divisor.rows(), context.active);
  } else {
    context.active.lanes.forEach([&](unsigned lane) {
      if (divisor.at(lane) == 0) zero.add(lane);
    });
  }
  if (zero.empty()) return;
  const KernelCode& code = context.launch.code;
  taint.add(
      zero,
      {.bits = lowBits(instruction.operation->resultBits),
       .lineage = Lineage(code.origins.divisionByZero(code.places, instruction.place)).computed()});
}

}  // namespace

void propagateTaint(const Context& context, const ir::Instruction& instruction) {
  const Operation& operation = *instruction.operation;
  const auto source = [&](unsigned index) -> const Register& {
    return context.source(instruction, index);
  };
  LaneMask remaining;
  bool byLane = false;
  for (unsigned index = 0; index < instruction.sourceCount; ++index) {
    if (!source(index).taint.empty()) remaining |= source(index).taint.lanes();
    byLane |= !source(index).uniform() && dependsOnValue(operation, index);
  }
  remaining &= context.active.lanes;

  Taint& taint = context.core.scratch.taint;
  taint.clear();
  while (!remaining.empty()) {
    Inputs inputs;
    LaneMask alike = remaining;
    const unsigned first = remaining.first();
    for (unsigned index = 0; index < instruction.sourceCount; ++index) {
      inputs.undefined[index] = source(index).taint.at(first, alike);
    }
    remaining -= alike;
    const auto undefinedIn = [&](unsigned lane) {
      for (unsigned index = 0; index < instruction.sourceCount; ++index) {
        inputs.values[index] = source(index).at(lane);
      }
      Undefined undefined = resultOf(operation, inputs);
      undefined.bits &= lowBits(operation.resultBits);
      return undefined;
    };
    Undefined common = undefinedIn(first);
    if (byLane) {
      LaneMask run;
      alike.forEach([&](unsigned lane) {
        if (const Undefined own = undefinedIn(lane); own != common) {
          taint.add(std::exchange(run, {}), std::exchange(common, own));
        }
        run.add(lane);
      });
      alike = run;
    }
    taint.add(alike, common);
  }
  if (operation.flow == Flow::Divide) addDivisionsByZero(context, instruction, taint);
  context.result(instruction).assignTaint(taint, context.active, context.spares(instruction));
}

}  // namespace drylaunch::engine

#include "semantics/lanes.hpp"

#include <array>
#include <cfenv>
#include <map>
#include <mutex>
#include <tuple>

namespace drylaunch::semantics {
namespace {

// The operation runs behind a function pointer, so the compiler cannot move it out of this scope.
class RoundingScope {
 public:
  explicit RoundingScope(U64 rounding) {
    constexpr std::array kModes{FE_TONEAREST, FE_TOWARDZERO, FE_DOWNWARD, FE_UPWARD};
    std::fesetround(kModes[rounding]);
  }
  RoundingScope(const RoundingScope&) = delete;
  RoundingScope& operator=(const RoundingScope&) = delete;
  ~RoundingScope() { std::fesetround(saved_); }

 private:
  int saved_ = std::fegetround();
};

U64 roundedScalar(const Operation& self, const U64* sources) {
  const RoundingScope scope(self.variant);
  return self.inner->scalar(*self.inner, sources);
}

void roundedWarps(const Operation& self, const WarpOperands& operands, std::uint32_t warps) {
  const RoundingScope scope(self.variant);
  self.inner->warps(*self.inner, operands, warps);
}

}  // namespace

const Operation& intern(const Operation& operation) {
  using Key = std::tuple<std::uintptr_t, std::uintptr_t, U64, Meaning, Flow>;
  struct Pool {
    std::mutex mutex;
    std::map<Key, Operation> operations;
  };
  // Never destroyed: kernels may still be running when the program exits.
  static Pool& pool = *new Pool;
  const Key key{std::bit_cast<std::uintptr_t>(operation.scalar),
                std::bit_cast<std::uintptr_t>(operation.inner), operation.variant,
                operation.meaning, operation.flow};
  const std::scoped_lock lock(pool.mutex);
  return pool.operations.try_emplace(key, operation).first->second;
}

const Operation& withMeaning(const Operation& operation, Meaning meaning) {
  Operation renamed = operation;
  renamed.meaning = meaning;
  return intern(renamed);
}

const Operation& withRounding(const Operation& operation, Rounding rounding) {
  if (rounding == Rounding::Nearest) {
    return intern(operation);
  }
  Operation rounded = operation;
  rounded.scalar = roundedScalar;
  rounded.warps = roundedWarps;
  rounded.meaning = Meaning::Other;
  rounded.variant = static_cast<U64>(rounding);
  rounded.inner = &operation;
  return intern(rounded);
}

void lanes::loopOverScalar(const Operation& self, const WarpOperands& operands,
                           std::uint32_t warps) {
  for (; warps != 0; warps &= warps - 1) {
    const std::size_t warp = static_cast<unsigned>(std::countr_zero(warps));
    for (std::size_t lane = 0; lane < kWarpSize; ++lane) {
      std::array<U64, kMaxSources> sources{};
      for (unsigned i = 0; i < self.sourceCount; ++i) {
        const std::byte* values = operands.sources[i] + (warp * operands.strides[i]);
        sources[i] = self.sourceWidths[i] == Width::Bits64
                         ? reinterpret_cast<const U64*>(values)[lane]
                         : reinterpret_cast<const U32*>(values)[lane];
      }
      const U64 result = self.scalar(self, sources.data());
      const std::size_t place = (warp * kWarpSize) + lane;
      if (self.resultWidth == Width::Bits64) {
        reinterpret_cast<U64*>(operands.result)[place] = result;
      } else {
        reinterpret_cast<U32*>(operands.result)[place] = static_cast<U32>(result);
      }
    }
  }
}

}  // namespace drylaunch::semantics

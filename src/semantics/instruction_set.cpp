#include "semantics/instruction_set.hpp"

#include <algorithm>
#include <cstdlib>
#include <string_view>

namespace drylaunch::semantics {
namespace {

// Every processor with AVX2, FMA and BMI2 also has the lesser extensions that the attributes name.
InstructionSet bestOfProcessor() {
#ifdef __x86_64__
  __builtin_cpu_init();
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
      __builtin_cpu_supports("bmi2")) {
    const bool hasAvx512 = __builtin_cpu_supports("avx512f") &&
                           __builtin_cpu_supports("avx512vl") &&
                           __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq");
    return hasAvx512 ? InstructionSet::Avx512 : InstructionSet::Avx2;
  }
#endif
  return InstructionSet::Portable;
}

InstructionSet bestAllowed() {
  const char* variable = std::getenv("DRYLAUNCH_SIMD");
  const std::string_view limit = variable == nullptr ? "" : variable;
  if (limit == "portable") {
    return InstructionSet::Portable;
  }
  return limit == "avx2" ? InstructionSet::Avx2 : InstructionSet::Avx512;
}

}  // namespace

InstructionSet instructionSet() {
  static const InstructionSet chosen = std::min(bestOfProcessor(), bestAllowed());
  return chosen;
}

}  // namespace drylaunch::semantics

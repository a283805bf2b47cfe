// Run-time choice among the processor's vector instruction sets.
#pragma once

#include <cstdint>

// Function attributes. `flatten` pulls the portable code that a function calls into it, where it is
// compiled for that function's instruction set.
#ifdef __x86_64__
#define DRYLAUNCH_AVX2 gnu::target("avx2,fma,f16c,bmi,bmi2,lzcnt,popcnt"), gnu::flatten
#define DRYLAUNCH_AVX512                                                                 \
  gnu::target("avx512f,avx512vl,avx512bw,avx512dq,avx2,fma,f16c,bmi,bmi2,lzcnt,popcnt"), \
      gnu::flatten
#else
#define DRYLAUNCH_AVX2 gnu::flatten
#define DRYLAUNCH_AVX512 gnu::flatten
#endif

namespace drylaunch::semantics {

enum class InstructionSet : std::uint8_t { Portable, Avx2, Avx512 };

// The best that the processor has, or a lesser one if the environment variable DRYLAUNCH_SIMD says
// "portable" or "avx2".
[[nodiscard]] InstructionSet instructionSet();

}  // namespace drylaunch::semantics

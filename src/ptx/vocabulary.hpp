// The words of PTX: types, state spaces, opcodes and modifiers.
#pragma once

#include <cstdint>

namespace drylaunch::ptx {

// clang-format off
enum class Type : std::uint8_t {
  None, Pred, B8, B16, B32, B64, B128, U8, U16, U32, U64, S8, S16, S32, S64,
  F16, F16x2, Bf16, Bf16x2, Tf32, F32, F64, Other,
};

enum class Space : std::uint8_t { Generic, Global, Shared, Local, Const, Param };

// The part of a mnemonic before its first dot.
enum class Opcode : std::uint8_t {
  Unknown,
  // Control, memory and communication.
  Bra, Brx, Call, Ret, Exit, Trap, Brkpt, Nanosleep, Pmevent,
  Ld, Ldu, St, Atom, Red, Prefetch, Prefetchu, Cvta, Isspacep, Alloca, Stacksave, Stackrestore,
  Createpolicy, Applypriority, Discard,
  Bar, Barrier, Membar, Fence, Shfl, Vote, Match, Redux, Activemask,
  // Pure computation.
  Mov, Cvt, Add, Sub, Mul, Fma,
};

// Dotted words of a mnemonic other than types, the state space and the vector length.
enum class Modifier : std::uint8_t {
  Unknown,
  Uni, To, Volatile, Weak, Relaxed, Acquire, Release, AcqRel, Sc, Mmio, Nc,
  Cta, Cluster, Gpu, Gl, Sys, Proxy,
  Sync, Arrive, Red, Aligned, Warp, Popc,
  Up, Down, Bfly, Idx, All, Any, Ballot,
  And, Or, Xor, Cas, Exch, Add, Inc, Dec, Min, Max, Noftz,
  // Any cache operator, eviction priority or prefetch size; they change no result.
  CacheHint,
};
// clang-format on

// 1 for a predicate, 0 for None and Other.
[[nodiscard]] unsigned sizeOf(Type type);
[[nodiscard]] bool isSigned(Type type);
[[nodiscard]] bool isFloat(Type type);

}  // namespace drylaunch::ptx

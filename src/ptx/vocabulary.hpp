// The words of PTX: types, state spaces, opcodes and modifiers.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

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
  Cp, Mbarrier, Tex, Tld4, Txq, Istypep, Suld, Sust, Sured, Suq, Wmma, Mma, Ldmatrix, Movmatrix,
  // Pure computation.
  Mov, Cvt, Add, Sub, Mul, Fma, Mad, Mul24, Mad24, Sad, Div, Rem, Abs, Neg, Min, Max,
  Popc, Clz, Bfind, Fns, Brev, Bfe, Bfi, Szext, Bmsk, Dp4a, Dp2a, Addc, Subc, Madc,
  And, Or, Xor, Not, Cnot, Lop3, Shf, Shl, Shr, Prmt, Set, Setp, Selp, Slct,
  Testp, Copysign, Rcp, Sqrt, Rsqrt, Sin, Cos, Lg2, Ex2, Tanh,
  Vadd, Vsub, Vabsdiff, Vmin, Vmax, Vshl, Vshr, Vmad, Vset,
  Vadd2, Vsub2, Vavrg2, Vabsdiff2, Vmin2, Vmax2, Vset2,
  Vadd4, Vsub4, Vavrg4, Vabsdiff4, Vmin4, Vmax4, Vset4,
};

// Dotted words of a mnemonic other than types, the state space and the vector length. Those that
// only texture, surface and matrix instructions take are Unknown.
enum class Modifier : std::uint8_t {
  Unknown,
  Uni, To, Volatile, Weak, Relaxed, Acquire, Release, AcqRel, Sc, Mmio, Nc,
  Cta, Cluster, Gpu, Gl, Sys, Proxy,
  Sync, Arrive, Red, Aligned, Warp, Popc,
  Up, Down, Bfly, Idx, All, Any, Ballot,
  And, Or, Xor, Cas, Exch, Add, Inc, Dec, Min, Max, Noftz,
  Async, CommitGroup, WaitGroup, WaitAll, Mbarrier, Noinc, Alias,
  Init, Inval, ArriveDrop, NoComplete, TestWait, PendingCount, Parity,
  Lo, Hi, Wide, Cc, Sat, Satfinite, Ftz, Relu, Approx, Full, Pack, PropagateNan, Xorsign, Abs,
  Rn, Rz, Rm, Rp, Rni, Rzi, Rmi, Rpi, Rna,
  Eq, Ne, Lt, Le, Gt, Ge, Ls, Hs, Equ, Neu, Ltu, Leu, Gtu, Geu, Num, Nan,
  Finite, Infinite, Number, Notanumber, Normal, Subnormal,
  Shiftamt, Left, Right, Clamp, Wrap, F4e, B4e, Rc8, Ecl, Ecr, Rc16, Po, Shr7, Shr15,
  // A state space after the first, as in `cp.async.ca.shared.global`.
  SecondSpace,
  // Any cache operator, eviction priority or prefetch size; they change no result.
  CacheHint,
};
// clang-format on

// 1 for a predicate, 0 for None and Other.
[[nodiscard]] unsigned sizeOf(Type type);
[[nodiscard]] bool isSigned(Type type);
[[nodiscard]] bool isFloat(Type type);

// Each takes a word without its dot.
[[nodiscard]] std::optional<Type> typeNamed(std::string_view word);
[[nodiscard]] std::optional<Space> spaceNamed(std::string_view word);
[[nodiscard]] std::optional<std::uint8_t> vectorLengthNamed(std::string_view word);
[[nodiscard]] Opcode opcodeNamed(std::string_view word);
[[nodiscard]] Modifier modifierNamed(std::string_view word);

// For a name without its component: "%tid", not "%tid.x".
[[nodiscard]] bool isSpecialRegister(std::string_view name);

}  // namespace drylaunch::ptx

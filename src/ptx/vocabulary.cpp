#include "ptx/vocabulary.hpp"

#include <algorithm>
#include <array>
#include <unordered_map>

namespace drylaunch::ptx {
namespace {

template <typename Word>
using Table = std::unordered_map<std::string_view, Word>;

template <typename Word>
std::optional<Word> lookUp(const Table<Word>& table, std::string_view word) {
  const auto found = table.find(word);
  return found == table.end() ? std::nullopt : std::optional(found->second);
}

}  // namespace

unsigned sizeOf(Type type) {
  using enum Type;
  // clang-format off
  switch (type) {
    case Pred: case B8: case U8: case S8: return 1;
    case B16: case U16: case S16: case F16: case Bf16: return 2;
    case B32: case U32: case S32: case F16x2: case Bf16x2: case Tf32: case F32: return 4;
    case B64: case U64: case S64: case F64: return 8;
    case B128: return 16;
    case None: case Other: break;
  }
  // clang-format on
  return 0;
}

bool isSigned(Type type) { return type >= Type::S8 && type <= Type::S64; }

bool isFloat(Type type) { return type >= Type::F16 && type <= Type::F64; }

// clang-format off
std::optional<Type> typeNamed(std::string_view word) {
  using enum Type;
  static const Table<Type> table{
    {"pred", Pred}, {"b8", B8}, {"b16", B16}, {"b32", B32}, {"b64", B64}, {"b128", B128},
    {"u8", U8}, {"u16", U16}, {"u32", U32}, {"u64", U64}, {"s8", S8}, {"s16", S16}, {"s32", S32},
    {"s64", S64}, {"f16", F16}, {"f16x2", F16x2}, {"bf16", Bf16}, {"bf16x2", Bf16x2},
    {"tf32", Tf32}, {"f32", F32}, {"f64", F64}, {"b1", Other}, {"u2", Other}, {"s2", Other},
    {"u4", Other}, {"s4", Other}, {"u16x2", Other}, {"s16x2", Other}, {"f32x2", Other},
    {"e4m3", Other}, {"e5m2", Other}, {"e4m3x2", Other}, {"e5m2x2", Other}, {"texref", Other},
    {"samplerref", Other}, {"surfref", Other},
  };
  return lookUp(table, word);
}

std::optional<Space> spaceNamed(std::string_view word) {
  using enum Space;
  static const Table<Space> table{
    {"global", Global}, {"shared", Shared}, {"local", Local}, {"const", Const}, {"param", Param},
    {"shared::cta", Shared}, {"param::entry", Param}, {"param::func", Param},
  };
  return lookUp(table, word);
}

Opcode opcodeNamed(std::string_view word) {
  using enum Opcode;
  static const Table<Opcode> table{
    {"bra", Bra}, {"brx", Brx}, {"call", Call}, {"ret", Ret}, {"exit", Exit}, {"trap", Trap},
    {"brkpt", Brkpt}, {"nanosleep", Nanosleep}, {"pmevent", Pmevent}, {"ld", Ld}, {"ldu", Ldu},
    {"st", St}, {"atom", Atom}, {"red", Red}, {"prefetch", Prefetch}, {"prefetchu", Prefetchu},
    {"cvta", Cvta}, {"isspacep", Isspacep}, {"alloca", Alloca}, {"stacksave", Stacksave},
    {"stackrestore", Stackrestore}, {"createpolicy", Createpolicy},
    {"applypriority", Applypriority}, {"discard", Discard}, {"bar", Bar}, {"barrier", Barrier},
    {"membar", Membar}, {"fence", Fence}, {"shfl", Shfl}, {"vote", Vote}, {"match", Match},
    {"redux", Redux}, {"activemask", Activemask}, {"cp", Cp}, {"mbarrier", Mbarrier}, {"tex", Tex},
    {"tld4", Tld4}, {"txq", Txq}, {"istypep", Istypep}, {"suld", Suld}, {"sust", Sust},
    {"sured", Sured}, {"suq", Suq}, {"wmma", Wmma}, {"mma", Mma}, {"ldmatrix", Ldmatrix},
    {"movmatrix", Movmatrix}, {"mov", Mov}, {"cvt", Cvt}, {"add", Add}, {"sub", Sub}, {"mul", Mul},
    {"fma", Fma}, {"mad", Mad}, {"mul24", Mul24}, {"mad24", Mad24}, {"sad", Sad}, {"div", Div},
    {"rem", Rem}, {"abs", Abs}, {"neg", Neg}, {"min", Min}, {"max", Max}, {"popc", Popc},
    {"clz", Clz}, {"bfind", Bfind}, {"fns", Fns}, {"brev", Brev}, {"bfe", Bfe}, {"bfi", Bfi},
    {"szext", Szext}, {"bmsk", Bmsk}, {"dp4a", Dp4a}, {"dp2a", Dp2a}, {"addc", Addc},
    {"subc", Subc}, {"madc", Madc}, {"and", And}, {"or", Or}, {"xor", Xor}, {"not", Not},
    {"cnot", Cnot}, {"lop3", Lop3}, {"shf", Shf}, {"shl", Shl}, {"shr", Shr}, {"prmt", Prmt},
    {"set", Set}, {"setp", Setp}, {"selp", Selp}, {"slct", Slct}, {"testp", Testp},
    {"copysign", Copysign}, {"rcp", Rcp}, {"sqrt", Sqrt}, {"rsqrt", Rsqrt}, {"sin", Sin},
    {"cos", Cos}, {"lg2", Lg2}, {"ex2", Ex2}, {"tanh", Tanh}, {"vadd", Vadd}, {"vsub", Vsub},
    {"vabsdiff", Vabsdiff}, {"vmin", Vmin}, {"vmax", Vmax}, {"vshl", Vshl}, {"vshr", Vshr},
    {"vmad", Vmad}, {"vset", Vset}, {"vadd2", Vadd2}, {"vsub2", Vsub2}, {"vavrg2", Vavrg2},
    {"vabsdiff2", Vabsdiff2}, {"vmin2", Vmin2}, {"vmax2", Vmax2}, {"vset2", Vset2},
    {"vadd4", Vadd4}, {"vsub4", Vsub4}, {"vavrg4", Vavrg4}, {"vabsdiff4", Vabsdiff4},
    {"vmin4", Vmin4}, {"vmax4", Vmax4}, {"vset4", Vset4},
  };
  return lookUp(table, word).value_or(Unknown);
}

Modifier modifierNamed(std::string_view word) {
  using enum Modifier;
  static const Table<Modifier> table{
    {"uni", Uni}, {"to", To}, {"volatile", Volatile}, {"weak", Weak}, {"relaxed", Relaxed},
    {"acquire", Acquire}, {"release", Release}, {"acq_rel", AcqRel}, {"sc", Sc}, {"mmio", Mmio},
    {"nc", Nc}, {"cta", Cta}, {"cluster", Cluster}, {"gpu", Gpu}, {"gl", Gl}, {"sys", Sys},
    {"proxy", Proxy}, {"sync", Sync}, {"arrive", Arrive}, {"red", Red}, {"aligned", Aligned},
    {"warp", Warp}, {"popc", Popc}, {"up", Up}, {"down", Down}, {"bfly", Bfly}, {"idx", Idx},
    {"all", All}, {"any", Any}, {"ballot", Ballot}, {"and", And}, {"or", Or}, {"xor", Xor},
    {"cas", Cas}, {"exch", Exch}, {"add", Add}, {"inc", Inc}, {"dec", Dec}, {"min", Min},
    {"max", Max}, {"noftz", Noftz}, {"async", Async}, {"commit_group", CommitGroup},
    {"wait_group", WaitGroup}, {"wait_all", WaitAll}, {"mbarrier", Mbarrier}, {"noinc", Noinc},
    {"alias", Alias}, {"init", Init}, {"inval", Inval}, {"arrive_drop", ArriveDrop},
    {"noComplete", NoComplete}, {"test_wait", TestWait}, {"pending_count", PendingCount},
    {"parity", Parity}, {"lo", Lo}, {"hi", Hi}, {"wide", Wide}, {"cc", Cc}, {"sat", Sat},
    {"satfinite", Satfinite}, {"ftz", Ftz}, {"relu", Relu}, {"approx", Approx}, {"full", Full},
    {"pack", Pack}, {"NaN", PropagateNan}, {"xorsign", Xorsign}, {"abs", Abs}, {"rn", Rn},
    {"rna", Rna}, {"rz", Rz}, {"rm", Rm}, {"rp", Rp}, {"rni", Rni}, {"rzi", Rzi}, {"rmi", Rmi},
    {"rpi", Rpi}, {"eq", Eq}, {"ne", Ne}, {"lt", Lt}, {"le", Le}, {"gt", Gt}, {"ge", Ge},
    {"ls", Ls}, {"hs", Hs}, {"equ", Equ}, {"neu", Neu}, {"ltu", Ltu}, {"leu", Leu}, {"gtu", Gtu},
    {"geu", Geu}, {"num", Num}, {"nan", Nan}, {"finite", Finite}, {"infinite", Infinite},
    {"number", Number}, {"notanumber", Notanumber}, {"normal", Normal}, {"subnormal", Subnormal},
    {"shiftamt", Shiftamt}, {"l", Left}, {"r", Right}, {"clamp", Clamp}, {"wrap", Wrap},
    {"f4e", F4e}, {"b4e", B4e}, {"rc8", Rc8}, {"ecl", Ecl}, {"ecr", Ecr}, {"rc16", Rc16},
    {"po", Po}, {"shr7", Shr7}, {"shr15", Shr15}, {"ca", CacheHint}, {"cg", CacheHint},
    {"cs", CacheHint}, {"lu", CacheHint}, {"cv", CacheHint}, {"wb", CacheHint}, {"wt", CacheHint},
  };
  if (word.starts_with("L1") || word.starts_with("L2")) {
    return CacheHint;
  }
  return lookUp(table, word).value_or(Unknown);
}
// clang-format on

std::optional<std::uint8_t> vectorLengthNamed(std::string_view word) {
  if (word == "v2" || word == "v4" || word == "v8") {
    return static_cast<std::uint8_t>(word[1] - '0');
  }
  return std::nullopt;
}

bool isSpecialRegister(std::string_view name) {
  // clang-format off
  static constexpr auto kNames = std::to_array<std::string_view>({
      "%tid", "%ntid", "%ctaid", "%nctaid", "%laneid", "%warpid", "%nwarpid", "%smid", "%nsmid",
      "%gridid", "%total_smem_size", "%aggr_smem_size", "%dynamic_smem_size", "%nclusterid",
      "%is_explicit_cluster", "%current_graph_exec", "WARP_SZ"});
  static constexpr auto kFamilies = std::to_array<std::string_view>({
      "%lanemask_", "%clock", "%globaltimer", "%envreg", "%pm", "%cluster", "%reserved_smem_"});
  // clang-format on
  return std::ranges::find(kNames, name) != kNames.end() ||
         std::ranges::any_of(kFamilies, [&](auto family) { return name.starts_with(family); });
}

}  // namespace drylaunch::ptx

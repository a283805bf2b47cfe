#include "engine/exec/register.hpp"

#include <array>

#include "engine/exec/lane_loops.hpp"

namespace drylaunch::engine {

void Register::assign(const std::byte* rows, const Active& active, bool spare) {
  std::byte* const target = overwrite(spare);
  if (target != rows) laneLoops().blend[wide_ ? 1 : 0](target, rows, rowBytes(), active);
}

void Register::assign(const Register& source, const Active& active, bool spare) {
  if (source.uniform_) return assign(source.bits_, active, spare);
  assign(source.lanes(), active, spare);
}

void Register::setLane(unsigned lane, std::uint64_t bits) {
  std::byte* const target = overwrite(true);
  if (wide_) {
    reinterpret_cast<std::uint64_t*>(target)[lane] = bits;
  } else {
    reinterpret_cast<std::uint32_t*>(target)[lane] = static_cast<std::uint32_t>(bits);
  }
}

void Register::spread() {
  std::fill_n(reinterpret_cast<std::uint64_t*>(lanes()), warps_ * rowBytes() / 8,
              wide_ ? bits_ : bits_ << 32 | bits_);
}

void Register::blendUniform(std::uint64_t bits, const Active& active) {
  std::byte* const target = overwrite(true);
  alignas(64) std::array<std::uint64_t, kWarpSize> row;
  row.fill(wide_ ? bits : bits << 32 | bits);
  laneLoops().blend[wide_ ? 1 : 0](target, reinterpret_cast<const std::byte*>(row.data()), 0,
                                   active);
}

}  // namespace drylaunch::engine

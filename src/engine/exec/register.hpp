// A register of a gang: a 32-bit or 64-bit value for each lane.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "engine/exec/taint.hpp"

namespace drylaunch::engine {

// While all lanes agree, the register is "uniform": instructions on it run once, not once per lane.
// It then also holds its value 32 times, so that every warp can read it as a row of lanes.
class Register {
 public:
  // `lanes` is 0 for a register that will stay uniform.
  [[nodiscard]] static constexpr std::size_t storageBytes(bool wide, unsigned lanes) {
    return std::size_t{kWarpSize + lanes} * (wide ? 8 : 4);
  }
  // Starts as zero, which the storage must be.
  Register(std::byte* storage, bool wide, unsigned lanes)
      : row_(storage), warps_(static_cast<std::uint8_t>(lanes / kWarpSize)), wide_(wide) {}

  [[nodiscard]] bool uniform() const { return uniform_; }
  [[nodiscard]] bool wide() const { return wide_; }
  [[nodiscard]] std::uint64_t uniformBits() const { return bits_; }
  [[nodiscard]] unsigned rowBytes() const { return kWarpSize * (wide_ ? 8 : 4); }
  // Warp w's lanes are at rows() + w * stride().
  [[nodiscard]] const std::byte* rows() const { return uniform_ ? row_ : lanes(); }
  [[nodiscard]] unsigned stride() const { return uniform_ ? 0 : rowBytes(); }
  [[nodiscard]] std::uint64_t at(unsigned lane) const {
    if (uniform_) return bits_;
    return wide_ ? reinterpret_cast<const std::uint64_t*>(lanes())[lane]
                 : reinterpret_cast<const std::uint32_t*>(lanes())[lane];
  }

  // With `spare`, the lanes outside `active` keep their values; otherwise they are lost. None of
  // these touches `taint`.
  void assign(std::uint64_t bits) {
    uniform_ = true;
    if (bits == bits_) return;
    bits_ = bits;
    std::fill_n(reinterpret_cast<std::uint64_t*>(row_), wide_ ? kWarpSize : kWarpSize / 2,
                wide_ ? bits : bits << 32 | bits);
  }
  void assign(std::uint64_t bits, const Active& active, bool spare) {
    if (!spare) return assign(bits);
    if (!uniform_ || bits_ != bits) blendUniform(bits, active);
  }
  // From a row of lanes for each warp, which may be this register's own.
  void assign(const std::byte* rows, const Active& active, bool spare);
  void assign(const Register& source, const Active& active, bool spare);
  void setLane(unsigned lane, std::uint64_t bits);

  // Where to put whole warps' new lanes. Sources must be read through pointers taken before this.
  [[nodiscard]] std::byte* overwrite(bool spare) {
    if (spare && uniform_) spread();
    uniform_ = false;
    return lanes();
  }

  // Replaces the taint of the active lanes.
  void assignTaint(const Taint& source, const Active& active, bool spare) {
    clearTaint(active, spare);
    if (!source.empty()) taint.addShifted(source, active.lanes);
  }
  void clearTaint(const Active& active, bool spare) {
    if (taint.empty()) return;
    if (spare) return taint.define(active.lanes);
    taint.clear();
  }

  Taint taint;

 private:
  [[nodiscard]] std::byte* lanes() const { return row_ + rowBytes(); }
  void spread();
  void blendUniform(std::uint64_t bits, const Active& active);

  std::byte* row_;
  std::uint64_t bits_ = 0;  // what `row_` holds, even while the register is not uniform
  std::uint8_t warps_;
  bool wide_;
  bool uniform_ = true;
};

}  // namespace drylaunch::engine

// What calls of the CUDA runtime and the C library mean.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "analyze/model/trace.hpp"

namespace drylaunch::analyze {

// The values of cudaMemcpyKind.
enum class Direction : std::uint8_t { HostToHost, HostToDevice, DeviceToHost, DeviceToDevice };

// The destination or the source of a transfer.
struct Operand {
  const Argument* pointer = nullptr;
  const Argument* pitch = nullptr;
  const Argument* offset = nullptr;  // into a symbol
  bool isDestination = false;
  bool isSymbol = false;

  // Null if it is not known.
  [[nodiscard]] const Object* object() const;
  // In bytes from the start of the object.
  [[nodiscard]] std::optional<Number> start() const;
  // Null for `void*`.
  [[nodiscard]] const Type* element() const;
  [[nodiscard]] std::string_view role() const { return isDestination ? "destination" : "source"; }
};

// A copy or a fill.
struct Transfer {
  const Event* event = nullptr;
  std::vector<Operand> operands;   // the destination first; a fill has no source
  const Argument* size = nullptr;  // in bytes; of one row, if it has a height
  const Argument* height = nullptr;
  const Argument* kind = nullptr;
  const Argument* fillValue = nullptr;
  const Argument* stream = nullptr;
  bool isCuda = true;
  bool isAsync = false;

  // Nothing for cudaMemcpyDefault.
  [[nodiscard]] std::optional<Direction> direction() const;
  // Whether the call takes the operand for device memory; nothing if it takes either.
  [[nodiscard]] std::optional<bool> expectsDevice(const Operand& operand) const;
  [[nodiscard]] const Operand* opposite(const Operand& operand) const;
};

[[nodiscard]] std::optional<Transfer> transferOf(const Event& event);

[[nodiscard]] bool isCallOf(const Event& event, std::string_view function, std::size_t arguments);
// free, delete, cudaFree and their kin.
[[nodiscard]] bool isRelease(const Event& event);
// atomicAdd and the others that read the old value in order to compute the new one.
[[nodiscard]] bool isAtomicUpdate(const Event& event);
// False only for what is known to return without waiting for the device.
[[nodiscard]] bool mayWait(const Event& event);

// Whether `earlier` has run when `later` does, taking every loop to run at least once.
[[nodiscard]] bool follows(const Event& later, const Event& earlier);

// Null unless the value points into a known object.
[[nodiscard]] const Object* targetOf(const Value& value);
// What a pointer or an array holds; null if that has no size.
[[nodiscard]] const Type* elementOf(const Type& type);
// Null or unset.
[[nodiscard]] bool pointsNowhere(const Value& value);

}  // namespace drylaunch::analyze

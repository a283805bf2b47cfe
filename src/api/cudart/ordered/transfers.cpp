// Copies and fills.
#include "runtime/transfers.hpp"

#include <fmt/core.h>

#include <optional>

#include "api/cudart/entry.hpp"
#include "runtime/modules.hpp"

using namespace drylaunch;
using namespace drylaunch::cudart;
using runtime::Direction;
using runtime::Operand;
using runtime::Schedule;
using runtime::Transfer;

namespace {

constexpr Schedule kBlocking{.stream = kDefaultStream, .asynchronous = false};

Schedule in(cudaStream_t stream) { return {.stream = handleOf(stream), .asynchronous = true}; }

Operand operand(const void* pointer, unsigned argument, std::size_t pitch = 0) {
  return {.address = addressOf(pointer), .argument = argument, .pitch = pitch};
}

Operand operand(const cudaPitchedPtr& pointer, cudaPos position) {
  const std::uint64_t offset =
      (((position.z * pointer.ysize) + position.y) * pointer.pitch) + position.x;
  return {.address = addressOf(pointer.ptr) + offset,
          .argument = std::nullopt,
          .pitch = pointer.pitch,
          .rowsPerSlice = pointer.ysize};
}

Direction directionOf(const Call& call, cudaMemcpyKind kind) {
  switch (kind) {
    case cudaMemcpyHostToHost: return Direction::HostToHost;
    case cudaMemcpyHostToDevice: return Direction::HostToDevice;
    case cudaMemcpyDeviceToHost: return Direction::DeviceToHost;
    case cudaMemcpyDeviceToDevice: return Direction::DeviceToDevice;
    case cudaMemcpyDefault: return Direction::Inferred;
  }
  call.refuse(
      Status::InvalidDirection,
      fmt::format("{} is no direction; check the order of the arguments", static_cast<int>(kind)));
}

cudaError_t copy(const char* name, const Transfer& transfer, cudaMemcpyKind kind) {
  return entry(name, [&](const Call& call) {
    if (!transfer.shape.empty()) runtime::copyMemory(call, transfer, directionOf(call, kind));
  });
}

cudaError_t copyVolume(const char* name, const cudaMemcpy3DParms* volume, Schedule schedule) {
  return entry(name, [&](const Call& call) {
    call.require(volume != nullptr, "the parameters are null");
    if (volume->srcArray != nullptr || volume->dstArray != nullptr) call.unsupported("for arrays");
    const cudaExtent extent = volume->extent;
    runtime::copyMemory(call,
                        {operand(volume->dstPtr, volume->dstPos),
                         operand(volume->srcPtr, volume->srcPos),
                         {extent.width, extent.height, extent.depth},
                         std::nullopt,
                         schedule},
                        directionOf(call, volume->kind));
  });
}

// One operand of `transfer` is the symbol; its address is filled in here.
cudaError_t copySymbol(const char* name, Transfer transfer, bool toSymbol, const void* symbol,
                       std::size_t offset, cudaMemcpyKind kind) {
  return entry(name, [&](const Call& call) {
    if (transfer.shape.empty()) return;
    const unsigned argument = toSymbol ? 0 : 1;
    const memory::Address address = runtime::findSymbol(call, argument, symbol).address + offset;
    (toSymbol ? transfer.destination : transfer.source) = {.address = address,
                                                           .argument = argument};
    if (kind == cudaMemcpyHostToHost ||
        kind == (toSymbol ? cudaMemcpyDeviceToHost : cudaMemcpyHostToDevice)) {
      Finding finding = call.finding(
          "copy/wrong-direction",
          fmt::format("`{}` is given a direction that puts the symbol on the host", name));
      finding.help.push_back(
          fmt::format("use `{}`", toSymbol ? "cudaMemcpyHostToDevice" : "cudaMemcpyDeviceToHost"));
      call.refuse(Status::InvalidDirection, std::move(finding));
    }
    runtime::copyMemory(call, transfer, directionOf(call, kind));
  });
}

cudaError_t fill(const char* name, const Transfer& transfer, int value) {
  return entry(name, [&](const Call& call) {
    runtime::fillMemory(call, transfer, static_cast<std::uint8_t>(value));
  });
}

Transfer volumeFill(const cudaPitchedPtr& pointer, cudaExtent extent, Schedule schedule) {
  return {operand(pointer, {}),
          {},
          {extent.width, extent.height, extent.depth},
          std::nullopt,
          schedule};
}

}  // namespace

cudaError_t cudaMemcpy(void* dst, const void* src, size_t count, cudaMemcpyKind kind) {
  return copy("cudaMemcpy", {operand(dst, 0), operand(src, 1), {count}, 2, kBlocking}, kind);
}

cudaError_t cudaMemcpyAsync(void* dst, const void* src, size_t count, cudaMemcpyKind kind,
                            cudaStream_t stream) {
  return copy("cudaMemcpyAsync", {operand(dst, 0), operand(src, 1), {count}, 2, in(stream)}, kind);
}

cudaError_t cudaMemcpy2D(void* dst, size_t dpitch, const void* src, size_t spitch, size_t width,
                         size_t height, cudaMemcpyKind kind) {
  return copy("cudaMemcpy2D",
              {operand(dst, 0, dpitch), operand(src, 2, spitch), {width, height}, 4, kBlocking},
              kind);
}

cudaError_t cudaMemcpy2DAsync(void* dst, size_t dpitch, const void* src, size_t spitch,
                              size_t width, size_t height, cudaMemcpyKind kind,
                              cudaStream_t stream) {
  return copy("cudaMemcpy2DAsync",
              {operand(dst, 0, dpitch), operand(src, 2, spitch), {width, height}, 4, in(stream)},
              kind);
}

cudaError_t cudaMemcpy3D(const cudaMemcpy3DParms* p) {
  return copyVolume("cudaMemcpy3D", p, kBlocking);
}

cudaError_t cudaMemcpy3DAsync(const cudaMemcpy3DParms* p, cudaStream_t stream) {
  return copyVolume("cudaMemcpy3DAsync", p, in(stream));
}

cudaError_t cudaMemcpyToSymbol(const void* symbol, const void* src, size_t count, size_t offset,
                               cudaMemcpyKind kind) {
  return copySymbol("cudaMemcpyToSymbol", {{}, operand(src, 1), {count}, 2, kBlocking}, true,
                    symbol, offset, kind);
}

cudaError_t cudaMemcpyToSymbolAsync(const void* symbol, const void* src, size_t count,
                                    size_t offset, cudaMemcpyKind kind, cudaStream_t stream) {
  return copySymbol("cudaMemcpyToSymbolAsync", {{}, operand(src, 1), {count}, 2, in(stream)}, true,
                    symbol, offset, kind);
}

cudaError_t cudaMemcpyFromSymbol(void* dst, const void* symbol, size_t count, size_t offset,
                                 cudaMemcpyKind kind) {
  return copySymbol("cudaMemcpyFromSymbol", {operand(dst, 0), {}, {count}, 2, kBlocking}, false,
                    symbol, offset, kind);
}

cudaError_t cudaMemcpyFromSymbolAsync(void* dst, const void* symbol, size_t count, size_t offset,
                                      cudaMemcpyKind kind, cudaStream_t stream) {
  return copySymbol("cudaMemcpyFromSymbolAsync", {operand(dst, 0), {}, {count}, 2, in(stream)},
                    false, symbol, offset, kind);
}

cudaError_t cudaMemset(void* devPtr, int value, size_t count) {
  return fill("cudaMemset", {operand(devPtr, 0), {}, {count}, 2, kBlocking}, value);
}

cudaError_t cudaMemsetAsync(void* devPtr, int value, size_t count, cudaStream_t stream) {
  return fill("cudaMemsetAsync", {operand(devPtr, 0), {}, {count}, 2, in(stream)}, value);
}

cudaError_t cudaMemset2D(void* devPtr, size_t pitch, int value, size_t width, size_t height) {
  return fill("cudaMemset2D", {operand(devPtr, 0, pitch), {}, {width, height}, 3, kBlocking},
              value);
}

cudaError_t cudaMemset2DAsync(void* devPtr, size_t pitch, int value, size_t width, size_t height,
                              cudaStream_t stream) {
  return fill("cudaMemset2DAsync", {operand(devPtr, 0, pitch), {}, {width, height}, 3, in(stream)},
              value);
}

cudaError_t cudaMemset3D(cudaPitchedPtr pitchedDevPtr, int value, cudaExtent extent) {
  return fill("cudaMemset3D", volumeFill(pitchedDevPtr, extent, kBlocking), value);
}

cudaError_t cudaMemset3DAsync(cudaPitchedPtr pitchedDevPtr, int value, cudaExtent extent,
                              cudaStream_t stream) {
  return fill("cudaMemset3DAsync", volumeFill(pitchedDevPtr, extent, in(stream)), value);
}

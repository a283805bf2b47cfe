// Reads the containers in which nvcc embeds device code.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>

namespace drylaunch::ptx {

// The whole fatbin that starts at `header`, by its own size field. Throws ParseError.
[[nodiscard]] std::span<const std::byte> fatbinAt(const void* header);

// The PTX that suits a device of compute capability 8.0 best, decompressed; nothing if the fatbin
// holds only machine code. Throws ParseError.
[[nodiscard]] std::optional<std::string> extractPtx(std::span<const std::byte> fatbin);

}  // namespace drylaunch::ptx

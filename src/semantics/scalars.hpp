// Short names for the types of scalar functions, which then read like PTX's own.
#pragma once

#include <cstdint>

namespace drylaunch::semantics {

using U8 = std::uint8_t;
using U16 = std::uint16_t;
using U32 = std::uint32_t;
using U64 = std::uint64_t;
using S8 = std::int8_t;
using S16 = std::int16_t;
using S32 = std::int32_t;
using S64 = std::int64_t;

template <typename T>
inline constexpr unsigned kBits = 8 * sizeof(T);

}  // namespace drylaunch::semantics

// Small pieces of English that many findings share.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace drylaunch {

// "1 byte", "48 bytes", "1,048,576 bytes".
[[nodiscard]] std::string counted(std::uint64_t count, std::string_view noun);

// "1,048,576".
[[nodiscard]] std::string grouped(std::uint64_t number);

// A C++ symbol in full: "_Z4fillPi" gives "fill(int*)". Other names come back unchanged.
[[nodiscard]] std::string demangled(std::string_view symbol);

// A C++ symbol as its author wrote it, without parameters, return type, template arguments or
// compiler-made namespaces: "_Z4fillIiEvPT_" gives "fill". Other names come back unchanged.
[[nodiscard]] std::string plainFunctionName(std::string_view symbol);

}  // namespace drylaunch

#pragma once

#include <string>
#include <string_view>

namespace drylaunch::fix {

// A unified diff that `patch -p0` applies. Empty if the texts are equal.
[[nodiscard]] std::string unifiedDiff(const std::string& path, std::string_view before,
                                      std::string_view after);

}  // namespace drylaunch::fix

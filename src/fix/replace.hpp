// Changes the user's files so that none is ever seen half written.
#pragma once

#include <map>
#include <string>

namespace drylaunch::fix {

// Why the file must be left alone; empty if it may be replaced. `path` has no symbolic links.
[[nodiscard]] std::string obstacleTo(const std::string& path);

// Writes all the new contents beside their files, and only then renames them into place, so that a
// full disk changes nothing. Modes and owners are kept. Throws toolchain::Refusal.
void replaceFiles(const std::map<std::string, std::string>& contents);

}  // namespace drylaunch::fix

// The compiler and linker command lines.
//
// nvcc runs its stages through a shell and leaves `$`, backquotes and backslashes live. So text of
// the user's that is not plainly harmless reaches it only inside files.
#pragma once

#include <string>
#include <vector>

#include "toolchain/compilers.hpp"
#include "toolchain/options.hpp"

namespace drylaunch::toolchain {

// Whether nvcc passes this path on unharmed.
[[nodiscard]] bool isSafeForNvcc(std::string_view path);

// Where one compilation leaves its results.
struct UnitFiles {
  fs::path folder;

  [[nodiscard]] fs::path object() const { return folder / "unit.o"; }
  [[nodiscard]] fs::path dependencies() const { return folder / "unit.d"; }
  [[nodiscard]] fs::path log() const { return folder / "unit.log"; }

  // Empty if the compiler has left none.
  [[nodiscard]] std::string ptx() const;
  // What the compiler has read.
  [[nodiscard]] Inputs inputs(const std::string& source, const BuildOptions& options) const;
};

// May write files into the unit's folder, which also receives a .cu file's PTX.
[[nodiscard]] Command compileCommand(const Compilers& compilers, const BuildOptions& options,
                                     const std::string& source, const UnitFiles& files);

// The same, but it stops before host code is compiled.
[[nodiscard]] Command frontEndCommand(const Compilers& compilers, const BuildOptions& options,
                                      const std::string& source, const UnitFiles& files);

// Makes the object that registers relocatable device code at start-up.
[[nodiscard]] Command deviceLinkCommand(const Compilers& compilers, const BuildOptions& options,
                                        const std::vector<std::string>& objects,
                                        const UnitFiles& files);

[[nodiscard]] Command linkCommand(const Compilers& compilers, const BuildOptions& options,
                                  const std::vector<std::string>& objects, const UnitFiles& files,
                                  const fs::path& executable);

// Differs whenever drylaunch's own flags or the compilers' environment do.
[[nodiscard]] std::string commandsKey();

}  // namespace drylaunch::toolchain

#pragma once

#include <elfutils/libdwfl.h>

#include <map>
#include <mutex>
#include <optional>
#include <vector>

#include "findings/finding.hpp"
#include "host/call_site.hpp"

namespace drylaunch::host {

// Sole use of libdw's view of this process, for as long as the object lives.
class DwarfSession {
 public:
  struct Place {
    Dwarf_Die unit{};
    Dwarf_Addr bias = 0;
    // The function, then the blocks and inlined calls within it, outermost first.
    std::vector<Dwarf_Die> scopes;
  };

  DwarfSession();

  // Null if no file is mapped there.
  [[nodiscard]] Dwfl_Module* moduleAt(ProgramCounter counter);
  // Nothing without debug information.
  [[nodiscard]] std::optional<Place> placeOf(ProgramCounter counter);

 private:
  struct Function {
    Dwarf_Addr begin = 0;
    Dwarf_Die die{};
  };
  using FunctionsByEnd = std::map<Dwarf_Addr, Function>;
  struct Shared {
    std::mutex mutex;
    Dwfl* process = nullptr;
    std::map<const void*, FunctionsByEnd> functionsByUnit;
  };

  [[nodiscard]] static Shared& shared();
  static void indexFunctions(Dwarf_Die parent, FunctionsByEnd& functions);

  std::unique_lock<std::mutex> lock_;
};

[[nodiscard]] std::vector<Dwarf_Die> childrenOf(Dwarf_Die parent);
// 0 if it is absent.
[[nodiscard]] Dwarf_Word numberAttribute(Dwarf_Die die, unsigned attribute);
// `file` is a name from the line table of `unit`, or null.
[[nodiscard]] Location locationIn(Dwarf_Die unit, const char* file, Dwarf_Word line,
                                  Dwarf_Word column);
// From a pair of attributes such as DW_AT_decl_file and DW_AT_decl_line.
[[nodiscard]] Location locationAttribute(Dwarf_Die die, unsigned file, unsigned line);

}  // namespace drylaunch::host

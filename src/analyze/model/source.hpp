// Pieces of the user's source and its types, free of Clang's headers so that rules compile quickly.
#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "findings/finding.hpp"

namespace drylaunch::analyze {

// An expression or a statement as it is written.
struct Span {
  Location location;
  std::uint32_t offset = 0;  // in bytes, within the file
  std::string text;
  // False if it comes out of a macro's body; `text` is then the use of the macro.
  bool editable = false;

  [[nodiscard]] bool known() const { return location.known(); }
};

struct Type {
  enum class Kind : std::uint8_t { Other, Void, Integer, Floating, Pointer, Array, Record };
  Kind kind = Kind::Other;
  std::string name;        // as the user would write it, without const: "float", "size_t"
  std::uint64_t size = 0;  // 0 if it has none
  bool isConst = false;
  bool isVolatile = false;
  bool isSigned = false;
  std::shared_ptr<const Type> element;  // of a pointer or an array
  std::uint64_t extent = 0;             // of an array; 0 if unknown
};

}  // namespace drylaunch::analyze

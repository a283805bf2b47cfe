#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>

#include "findings/finding.hpp"
#include "host/call_site.hpp"
#include "runtime/status.hpp"

namespace drylaunch::runtime {

// One call of the program to an API function, from its door inwards. Findings speak of its
// arguments by position, in the user's own words.
class Call {
 public:
  explicit Call(const char* function) : function_(function) {}

  [[nodiscard]] const char* function() const { return function_; }
  [[nodiscard]] host::CallSite site() const;
  // As the user wrote it; empty if that is unknown.
  [[nodiscard]] std::string argumentText(unsigned index) const;
  // "`d_table`", or else `fallback`.
  [[nodiscard]] std::string argument(unsigned index, std::string_view fallback) const;
  // An error at this call.
  [[nodiscard]] Finding finding(std::string rule, std::string message) const;

  // Refuses if an earlier launch failed for good, or if the caller is a stream's callback.
  void requireUsableDevice() const;
  // Refuses with InvalidValue unless `holds`. `problem` completes "`function` fails: ".
  void require(bool holds, std::string_view problem) const;
  [[noreturn]] void refuse(Status status, std::string_view problem) const;
  [[noreturn]] void refuse(Status status, Finding finding) const;
  // Makes the verdict incomplete. `feature` narrows it to one use of the function.
  [[noreturn]] void unsupported(std::string_view feature = {}) const;
  // A fault of our own, which also makes the verdict incomplete.
  void reportInternalError(const char* what) const;

  // Stores a result through the pointer that is argument `index`, after checking the room there.
  template <typename Value>
  void answer(unsigned index, Value* out, const std::type_identity_t<Value>& value) const {
    answerBytes(index, static_cast<void*>(out), static_cast<const void*>(&value), sizeof(Value));
  }
  void answerBytes(unsigned index, void* out, const void* value, std::size_t bytes) const;

 private:
  const char* function_;
  mutable std::optional<host::CallSite> site_;
};

}  // namespace drylaunch::runtime

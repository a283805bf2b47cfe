#include "host/bad_access.hpp"

#include <fmt/core.h>

#include "hooks/hook_table.hpp"
#include "host/crash.hpp"
#include "host/debug_info.hpp"
#include "host/host_finding.hpp"
#include "host/kept_errno.hpp"
#include "host/located_object.hpp"
#include "host/overflow_cause.hpp"

namespace drylaunch::host {
namespace {

// AddressSanitizer's record of a heap block lies in the 16 bytes before it, and for a freed block
// also in its first 16.
constexpr std::uint64_t kBlockRecordBytes = 16;
constexpr std::uint64_t kGranuleBytes = 8;

const char* verbOf(const BadAccess& access) { return access.writes ? "writes" : "reads"; }

Finding useAfterFree(const BadAccess& access, const HostObject& object, CallSite site) {
  const bool onStack = object.storage == Storage::Stack;
  Finding finding =
      findingAt(site, "memory/host-use-after-free",
                fmt::format("host code {} {} after {}", verbOf(access), object.phrase(),
                            onStack ? "its scope has ended" : "it was freed"));
  addNote(finding, {"it is freed here", object.freedAt});
  finding.help.emplace_back(onStack ? "declare the variable in a scope that includes its last use"
                            : object.allocator == "std::vector"
                                ? "a vector frees its elements when it grows or ends, so take the "
                                  "pointer again after that"
                                : "free the memory only after its last use");
  return finding;
}

Finding outOfBounds(const BadAccess& access, const HostObject& object, CallSite site) {
  const char* side = object.size == 0                ? "outside"
                     : access.address < object.start ? "before the start of"
                                                     : "past the end of";
  Finding finding =
      findingAt(site, "memory/host-out-of-bounds",
                fmt::format("host code {} {} {}", verbOf(access), side, object.phrase()));
  if (object.size != 0) finding.help.push_back(likelyCause(access, object, finding.location));
  return finding;
}

void reportAccess(const BadAccess& access, const HostObject& object, CallSite site) {
  Finding finding = (object.dead ? useAfterFree : outOfBounds)(access, object, site);
  finding.label =
      fmt::format("{} {}", verbOf(access), extentText(object, access.address, access.bytes));
  pointAt(finding, object.name);
  addNote(finding, object.creationNote());
  // An object that is too small, or freed too early, is one bug on however many lines it shows.
  if (object.createdAt.known()) finding.key = fmt::format("{} {}", finding.rule, keyOf(object));
  report(std::move(finding));
}

// A loop that runs on passes other objects, which are not at fault. One instruction of a library
// header serves many of the user's lines, though.
bool isRepeat(const BadAccess& access) {
  thread_local ProgramCounter lastInUserCode = 0;
  if (access.counter != 0 && access.counter == lastInUserCode) return true;
  if (access.counter != 0 && !isLibraryFile(framesAt(access.counter).front().location.file)) {
    lastInUserCode = access.counter;
    return !isFirstTime(access.counter);
  }
  return !isFirstTime(CallSite::capture());
}

bool isHarmless(std::uintptr_t address, std::uint64_t bytes) {
  if (hasPoison(address, Poison::OutOfScope)) return true;
  if (hasPoison(address, Poison::Freed)) {
    return hasPoison(address - kBlockRecordBytes, Poison::Freed) &&
           hasPoison(address + bytes - 1, Poison::Freed);
  }
  // Some forbidden bytes must remain ahead, or the next store of a loop would pass unseen.
  const std::uintptr_t first = firstPoisoned(address, bytes).value_or(address);
  const bool onHeap = hasPoison(first + kGranuleBytes, Poison::HeapRedzone);
  const std::uintptr_t end = address + bytes + (onHeap ? kBlockRecordBytes + 1 : 1);
  for (std::uintptr_t place = first / kGranuleBytes * kGranuleBytes; place < end;
       place += kGranuleBytes) {
    if (place > first && hooks::shadowOf(place) >= 0) return false;
    if (hasPoison(place, Poison::Freed) || hasPoison(place, Poison::FrameStart)) return false;
  }
  return true;
}

}  // namespace

void reportBadAccess(const BadAccess& access) {
  const KeptErrno kept;
  if (isRepeat(access)) return;
  const CallSite site = CallSite::capture();
  const HostObject object = describeHostObject(reinterpret_cast<void*>(access.address), site);
  if (object.storage == Storage::Unmapped)
    return report(wildAccess(access.address, access.writes, site));
  reportAccess(access, object, site);
}

void reportBadAccess(const BadAccess& access, const memory::Allocation* allocation) {
  const KeptErrno kept;
  if (isRepeat(access)) return;
  const CallSite site = CallSite::capture();
  if (allocation == nullptr) return report(wildAccess(access.address, access.writes, site));
  reportAccess(access, asHostObject(*allocation), site);
}

void stopUnlessHarmless(std::uintptr_t address, std::uint64_t bytes) {
  if (isHarmless(address, bytes)) return;
  stopProgram("the program was stopped before a stray store of its host code damaged other memory");
}

}  // namespace drylaunch::host

#include "host/sanitizer_reports.hpp"

#include <fcntl.h>
#include <pthread.h>
#include <unistd.h>

#include <atomic>
#include <string>
#include <string_view>

#include "findings/channel.hpp"
#include "host/bad_access.hpp"
#include "host/bad_free.hpp"
#include "host/crash.hpp"
#include "host/host_finding.hpp"
#include "host/kept_errno.hpp"
#include "host/located_object.hpp"
#include "host/sanitizer.hpp"

namespace drylaunch::host {
namespace {

// Each takes about a millisecond, which a loop would turn into a hang.
constexpr unsigned kMostReports = 2000;
// Out of the way of a program that counts on which descriptors it gets.
constexpr int kHighDescriptor = 900;

std::atomic<bool> lastWasFatal = false;

// The first address in a report. The interface does not give it for every kind of error.
std::uintptr_t firstAddressIn(std::string_view text) {
  const std::size_t position = text.find("0x");
  return position != std::string_view::npos
             ? std::stoull(std::string(text.substr(position, 18)), nullptr, 16)
             : 0;
}

// The interface gives a library function's first bad byte, and the length of its whole range.
void reportLibraryAccess() {
  const auto bad = reinterpret_cast<std::uintptr_t>(__asan_get_report_address());
  const std::uint64_t bytes = __asan_get_report_access_size();
  const bool writes = __asan_get_report_access_type() != 0;
  const LocatedObject object = locate(bad);
  const bool spansObject = bad == object.start + object.size && bytes > object.size;
  const std::uintptr_t start = spansObject ? object.start : bad;
  reportBadAccess({start, bytes, writes, 0});
  if (writes) stopUnlessHarmless(start, bytes);
}

void reportOverlap(std::string_view function, std::uintptr_t address) {
  const CallSite site = CallSite::capture();
  const HostObject object = describeHostObject(reinterpret_cast<void*>(address), site);
  Finding finding = findingAt(
      site, "memory/host-overlapping-copy",
      '`' + std::string(function) + "` copies between overlapping parts of " + object.phrase());
  addNote(finding, object.creationNote());
  finding.help.emplace_back("use `memmove`, which allows the two ranges to overlap");
  report(std::move(finding));
}

void reportFatal(std::string_view kind) {
  const bool tooLarge = kind == "allocation-size-too-big" || kind == "out-of-memory";
  Finding finding = findingAt(CallSite::capture(), "memory/host-crash",
                              tooLarge ? "host code asks for more memory than the machine has"
                              : kind == "negative-size-param"
                                  ? "host code passes a negative size to a library function"
                                  : "AddressSanitizer stops the program: " + std::string(kind));
  finding.help.emplace_back(
      "check the size and the other arguments; a negative size counts as a huge one");
  report(std::move(finding));
  lastWasFatal = true;
}

void onReport(const char* text) {
  const KeptErrno kept;
  static std::atomic<unsigned> count = 0;
  if (++count > kMostReports)
    stopProgram(
        "the program was stopped after its host code had repeated an error thousands of times");
  const std::string_view kind = __asan_get_report_description();
  if (kind == "double-free" || kind == "bad-free" || kind == "alloc-dealloc-mismatch") {
    reportBadFree(firstAddressIn(text));
  } else if (kind.ends_with("-param-overlap")) {
    reportOverlap(kind.substr(0, kind.find('-')), firstAddressIn(text));
  } else if (__asan_get_report_access_size() != 0) {
    reportLibraryAccess();
  } else {
    reportFatal(kind);
  }
}

void onDeath() {
  flushProgramOutput();
  if (!lastWasFatal) {
    Channel::instance().reportIncomplete(
        "AddressSanitizer, which checks the host code, stopped the program",
        "mend the errors that were found, and make sure that memory is not exhausted", {});
  }
  Channel::instance().reportCrashExplained();
}

// AddressSanitizer ties the descriptor to the process, so each child of a fork needs its own.
void silence() {
  const int sink = open("/dev/null", O_WRONLY | O_CLOEXEC);
  const int high = fcntl(sink, F_DUPFD_CLOEXEC, kHighDescriptor);
  if (high >= 0) close(sink);
  __sanitizer_set_report_fd(
      reinterpret_cast<void*>(static_cast<std::intptr_t>(high >= 0 ? high : sink)));
}

}  // namespace

void takeOverSanitizerReports() {
  silence();
  pthread_atfork(nullptr, nullptr, silence);
  __asan_set_error_report_callback(onReport);
  __sanitizer_set_death_callback(onDeath);
}

}  // namespace drylaunch::host

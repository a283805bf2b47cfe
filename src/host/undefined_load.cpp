#include "host/undefined_load.hpp"

#include <fmt/core.h>

#include "findings/wording.hpp"
#include "host/host_finding.hpp"
#include "host/kept_errno.hpp"

namespace drylaunch::host {
namespace {

std::string labelText(const HostObject& object, std::uintptr_t address, std::uint64_t bytes) {
  if (!object.name.empty() && bytes == object.size) return "reads " + object.phrase();
  const std::string extent = extentText(object, address, bytes);
  return object.name.empty() ? "reads " + extent
                             : fmt::format("reads {}, {}", object.phrase(), extent);
}

void label(Finding& finding, const HostObject& object, std::uintptr_t address,
           std::uint64_t bytes) {
  finding.label = labelText(object, address, bytes);
  pointAt(finding, object.name);
}

Finding findingFor(memory::OriginId id, CallSite site) {
  memory::Origin origin = memory::describe(id);
  Finding finding = findingAt(site, origin.rule, "host code uses " + origin.what);
  // One launch or copy that falls short is one bug, however many arrays it leaves unwritten.
  const Location& root =
      origin.cause.location.known() ? origin.cause.location : origin.source.location;
  if (root.known()) finding.key = fmt::format("{} host {}:{}", origin.rule, root.file, root.line);
  addNote(finding, std::move(origin.source));
  addNote(finding, std::move(origin.cause));
  addNote(finding, std::move(origin.read));
  if (!origin.help.empty()) finding.help.push_back(std::move(origin.help));
  return finding;
}

std::string shortCopyHelp(const HostCopy& copy, const HostObject& object) {
  if (object.elementSize > 1 && copy.bytes * object.elementSize == object.size) {
    return fmt::format(
        "a copy counts bytes, and {} is the number of elements; multiply it by their size, {}",
        grouped(copy.bytes), object.elementSize);
  }
  if (copy.bytes == sizeof(void*) && object.elementSize != sizeof(void*)) {
    return fmt::format(
        "8 bytes is what `sizeof` gives for a pointer; pass the size of the data, {}",
        counted(object.size, "byte"));
  }
  return "copy every element that the host reads, or read only those that were copied";
}

Finding shortCopyFinding(const HostCopy& copy, const HostObject& object, CallSite site) {
  Finding finding =
      findingAt(site, "uninit/short-copy",
                fmt::format("host code uses a part of {} that the copy into it did not reach",
                            object.phrase()));
  const Location copiedAt = copy.site.location();
  finding.key = fmt::format("{} {}:{}", finding.rule, copiedAt.file, copiedAt.line);
  const std::uint64_t offset = copy.destination - object.start;
  addNote(finding, {fmt::format("this copy fills only bytes {}..{} of {}", grouped(offset),
                                grouped(offset + copy.bytes), grouped(object.size)),
                    copiedAt});
  addNote(finding, object.creationNote());
  finding.help.push_back(shortCopyHelp(copy, object));
  return finding;
}

}  // namespace

void reportUndefinedLoad(const Mark& mark, std::uintptr_t address, std::uint64_t bytes) {
  const HostCopy& copy = *mark.copy;
  const bool isShort = mark.origin == memory::OriginId::None;
  if (!(isShort ? isFirstTime(copy.site) : isFirstTime(mark.origin))) return;
  const KeptErrno kept;
  const CallSite site = CallSite::capture();
  const HostObject object = describe(copy.object, site);
  Finding finding = isShort ? shortCopyFinding(copy, object, site) : findingFor(mark.origin, site);
  label(finding, object, address, bytes);
  if (!isShort) {
    if (mark.end - mark.begin > bytes) {
      finding.details.push_back(
          fmt::format("{} in a row are undefined", counted(mark.end - mark.begin, "byte")));
    }
    addNote(finding, {"the undefined bytes are copied to the host here", copy.site.location()});
  }
  report(std::move(finding));
}

void reportUndefinedLoad(const memory::Allocation& allocation, std::uint64_t offset,
                         std::uint64_t bytes, memory::OriginId origin) {
  if (!isFirstTime(origin)) return;
  const KeptErrno kept;
  Finding finding = findingFor(origin, CallSite::capture());
  label(finding, asHostObject(allocation), allocation.address + offset, bytes);
  report(std::move(finding));
}

}  // namespace drylaunch::host

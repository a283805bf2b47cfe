#include "host/host_finding.hpp"

#include <fmt/core.h>

#include <mutex>
#include <set>
#include <utility>
#include <variant>

#include "findings/channel.hpp"
#include "findings/wording.hpp"
#include "host/source_text.hpp"

namespace drylaunch::host {
namespace {

using Occasion = std::variant<ProgramCounter, const ProgramCounter*, memory::OriginId>;

struct Seen {
  std::mutex mutex;
  std::set<Occasion> occasions;
  std::set<std::pair<std::string, std::uint32_t>> lines;
  std::set<std::string> identities;
};

// Never destroyed: findings may come from the program's own destructors.
Seen& seen() {
  static Seen& instance = *new Seen;
  return instance;
}

bool isNew(Occasion occasion) {
  const std::scoped_lock lock(seen().mutex);
  return seen().occasions.insert(occasion).second;
}

std::string signedText(std::int64_t number) {
  return number < 0 ? '-' + grouped(-static_cast<std::uint64_t>(number)) : grouped(number);
}

}  // namespace

Finding findingAt(CallSite site, std::string rule, std::string message) {
  Finding finding;
  finding.rule = std::move(rule);
  finding.message = std::move(message);
  finding.location = site.location();
  finding.callChain = site.chain();
  return finding;
}

void pointAt(Finding& finding, std::string_view name) {
  const std::string_view text = statementsAt(finding.location);
  const auto positions = positionsOfWord(text.substr(0, text.find('\n')), name);
  if (positions.size() == 1) finding.location.column = static_cast<std::uint32_t>(positions[0] + 1);
}

void addNote(Finding& finding, Related note) {
  if (!note.message.empty() && note.location.known()) finding.related.push_back(std::move(note));
}

void report(Finding finding) {
  {
    const std::scoped_lock lock(seen().mutex);
    seen().lines.emplace(finding.location.file, finding.location.line);
    // We see only the first of a loop's accesses, so a count of repeats would mislead.
    if (!seen().identities.insert(identityOf(finding)).second) return;
  }
  Channel::instance().report(std::move(finding));
}

bool hasFindingAt(const Location& location) {
  const std::scoped_lock lock(seen().mutex);
  return location.known() && seen().lines.contains({location.file, location.line});
}

bool isFirstTime(ProgramCounter counter) { return isNew(counter); }
bool isFirstTime(CallSite site) { return isNew(site.stack().data()); }
bool isFirstTime(memory::OriginId origin) { return isNew(origin); }

HostObject asHostObject(const memory::Allocation& allocation) {
  memory::Description description;
  if (allocation.provenance) description = allocation.provenance->describe();
  HostObject object;
  object.storage = description.allocator.empty() ? Storage::Global : Storage::Heap;
  object.dead = allocation.freed;
  object.start = allocation.address;
  object.size = allocation.size;
  object.elementSize = description.elementSize;
  object.name = description.name;
  object.allocator = description.allocator;
  object.createdAt = description.allocatedAt;
  object.freedAt = description.freedAt;
  return object;
}

std::string keyOf(const HostObject& object) {
  return fmt::format("{}:{} {}", object.createdAt.file, object.createdAt.line, object.name);
}

std::string extentText(const HostObject& object, std::uintptr_t address, std::uint64_t bytes) {
  if (object.size == 0) return counted(bytes, "byte");
  const auto offset = static_cast<std::int64_t>(address - object.start);
  std::string range =
      fmt::format("bytes {}..{} of {}", signedText(offset),
                  signedText(static_cast<std::int64_t>(offset + bytes)), grouped(object.size));
  const auto element =
      static_cast<std::int64_t>(object.elementSize != 0 ? object.elementSize : bytes);
  const bool guessed = object.elementSize == 0;
  if (element == 0 || bytes > static_cast<std::uint64_t>(element) ||
      (guessed && (bytes > sizeof(double) || offset % element != 0))) {
    return range;
  }
  const std::int64_t index = (offset < 0 ? offset - element + 1 : offset) / element;
  return fmt::format("element {} of {} ({})", signedText(index), grouped(object.size / element),
                     range);
}

}  // namespace drylaunch::host

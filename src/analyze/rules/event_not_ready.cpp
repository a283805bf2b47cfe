// An event that is timed although nothing has waited for it since it was recorded.
#include <fmt/core.h>

#include "analyze/rules/catalogue.hpp"
#include "analyze/rules/support/edits.hpp"
#include "analyze/rules/support/phrases.hpp"

namespace drylaunch::analyze {
namespace {

// Events are told apart by how they are written, since their values are not followed.
const Event* unawaitedRecording(const Review& review, const Event& timing) {
  const std::string& start = timing.arguments[1].bare.text;
  const std::string& stop = timing.arguments[2].bare.text;
  for (const Event* event = &timing; event != review.trace().events.data();) {
    --event;
    if (isCallOf(*event, "cudaEventRecord", 1) && event->arguments[0].bare.text == stop)
      return follows(timing, *event) ? event : nullptr;
    const bool waitsForStart =
        isCallOf(*event, "cudaEventSynchronize", 1) && event->arguments[0].bare.text == start;
    if (mayWait(*event) && !waitsForStart) break;
  }
  return nullptr;
}

}  // namespace

void checkEventNotReady(Review& review) {
  for (const Event& event : review.trace().events) {
    if (!isCallOf(event, "cudaEventElapsedTime", 3)) continue;
    const Event* recording = unawaitedRecording(review, event);
    // A loop may be asking until the answer comes.
    if (recording == nullptr ||
        (event.resultUsed && event.scope->isLoop && event.scope != recording->scope))
      continue;
    const Span& stop = event.arguments[2].bare;
    const std::string wait = fmt::format("cudaEventSynchronize({});", stop.text);
    Report report(
        "api/event-not-ready", event,
        fmt::format("`cudaEventElapsedTime` reads the time of {}, which nothing has waited for",
                    quote(stop)));
    report.label("fails with cudaErrorNotReady whenever the device is still busy");
    report.note("the event is only queued here", recording->span);
    report.help(fmt::format("wait for it first: `{}`", wait));
    if (stop.editable) report.fix(insertBefore(event.statement, wait));
    review.add(report);
  }
}

}  // namespace drylaunch::analyze

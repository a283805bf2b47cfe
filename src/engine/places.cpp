#include "engine/places.hpp"

#include <string>

#include "findings/wording.hpp"

namespace drylaunch::engine {
namespace {

Location locationOf(const Place& place) {
  return {.file = std::string(place.file), .line = place.line, .column = place.column};
}

}  // namespace

ir::PlaceId Places::add(const Place& place) {
  places_.push_back(place);
  return static_cast<ir::PlaceId>(places_.size() - 1);
}

bool Places::isUsers(ir::PlaceId id) const { return !isLibraryFile(std::string(places_[id].file)); }

Location Places::locate(ir::PlaceId id) const {
  Location fallback;
  for (; id != 0; id = places_[id].caller) {
    if (isUsers(id)) return locationOf(places_[id]);
    if (!fallback.known()) fallback = locationOf(places_[id]);
  }
  return fallback;
}

std::vector<CallFrame> Places::chain(ir::PlaceId id) const {
  std::vector<CallFrame> frames;
  for (; id != 0; id = places_[id].caller) {
    const Place& place = places_[id];
    if (isUsers(id)) {
      frames.push_back(
          {.function = plainFunctionName(place.function), .location = locationOf(place)});
    }
    if (place.hasOtherCallers && !frames.empty()) break;
  }
  if (frames.size() == 1) frames.clear();
  return frames;
}

bool Places::same(ir::PlaceId left, ir::PlaceId right) const {
  for (; left != right; left = places_[left].caller, right = places_[right].caller) {
    if (left == 0 || right == 0 || locationOf(places_[left]) != locationOf(places_[right])) {
      return false;
    }
  }
  return true;
}

std::string Places::libraryCall(ir::PlaceId id) const {
  std::string_view outermost;
  for (; id != 0 && !isUsers(id); id = places_[id].caller) outermost = places_[id].function;
  return id == 0 ? std::string() : plainFunctionName(outermost);
}

bool Places::withinLibraryCall(ir::PlaceId id) const {
  while (id != 0 && isUsers(id)) id = places_[id].caller;
  return !places_[id].file.empty();
}

bool Places::inLibraryKernel(ir::PlaceId id) const {
  while (places_[id].caller != 0) id = places_[id].caller;
  // A program built without line information has no files at all.
  return !places_[id].file.empty() && !isUsers(id);
}

}  // namespace drylaunch::engine

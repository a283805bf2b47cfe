// Order that a program makes for itself, with flags in memory or with callbacks.
//
// Two steps that meet at a flag are taken to be ordered as a whole, whichever way the flag went.
// So a race between them on other bytes is missed, and a correct protocol is never blamed.
#pragma once

#include <cstddef>
#include <deque>

#include "runtime/ordering/clock.hpp"

namespace drylaunch::runtime::ordering {

class Handshakes {
 public:
  // Everything in `from` happens before `to`. Only the latest kMaxEdges are kept.
  void add(Clock from, Stamp to);
  // `clock`, and all that happens before it through handshakes.
  [[nodiscard]] Clock extend(Clock clock) const;
  [[nodiscard]] bool order(const Step& one, const Step& other) const;

 private:
  static constexpr std::size_t kMaxEdges = 1024;

  struct Edge {
    Clock from;
    Stamp to;
  };
  std::deque<Edge> edges_;
};

}  // namespace drylaunch::runtime::ordering

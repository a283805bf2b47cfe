// One line on a terminal that says what drylaunch is busy with.
#pragma once

#include <string>

#include "findings/channel_reader.hpp"

namespace drylaunch::report {

// "kernel `fill`, 3 of 12 blocks done".
[[nodiscard]] std::string progressText(const Progress& progress);

// Shows nothing unless standard error is a terminal and drylaunch is in its foreground.
class StatusLine {
 public:
  StatusLine() = default;
  StatusLine(const StatusLine&) = delete;
  StatusLine& operator=(const StatusLine&) = delete;
  ~StatusLine() { clear(); }

  void show(const std::string& text);
  void clear();

 private:
  bool shown_ = false;
};

// Whether standard error is a terminal that wants colour.
[[nodiscard]] bool wantsColour();

}  // namespace drylaunch::report

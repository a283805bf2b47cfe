#include "report/status_line.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>

#include "findings/wording.hpp"
#include "report/display.hpp"

namespace drylaunch::report {
namespace {

bool isCapableTerminal() {
  const char* kind = std::getenv("TERM");
  return isatty(STDERR_FILENO) != 0 && (kind == nullptr || std::string_view(kind) != "dumb");
}

// The program shares the terminal and may be half-way through a line, so the text goes on the line
// below and the cursor comes back: index (scrolls if need be), up, save, down, erase, text without
// wrapping, restore.
void drawBelowCursor(const std::string& text) {
  const std::string sequence =
      "\033D\033[A\0337\033[B\r\033[K\033[?7l\033[2m" + text + "\033[0m\033[?7h\0338";
  std::fputs(sequence.c_str(), stderr);
}

}  // namespace

std::string progressText(const Progress& progress) {
  return fmt::format("kernel `{}`, {} of {} done", progress.kernel, grouped(progress.blocksDone),
                     counted(progress.blocks, "block"));
}

void StatusLine::show(const std::string& text) {
  if (!isCapableTerminal() || tcgetpgrp(STDERR_FILENO) != getpgrp()) return;
  drawBelowCursor("drylaunch: " + printable(text));
  shown_ = true;
}

void StatusLine::clear() {
  if (shown_) std::fputs("\033[J", stderr);  // erases from the cursor down
  shown_ = false;
}

bool wantsColour() {
  const char* refusal = std::getenv("NO_COLOR");
  return isCapableTerminal() && (refusal == nullptr || *refusal == '\0');
}

}  // namespace drylaunch::report

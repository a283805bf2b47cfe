#include "analyze/rules/support/phrases.hpp"

#include <fmt/core.h>

#include "findings/wording.hpp"

namespace drylaunch::analyze {
namespace {

std::string shapeOf(const std::array<Number, 3>& size) {
  const auto text = [&](std::size_t axis) { return size[axis].folded().text(); };
  if (size[1].constant() == 1 && size[2].constant() == 1) return text(0);
  return fmt::format("({},{},{})", text(0), text(1), text(2));
}

}  // namespace

std::string nameOf(const Object& object) {
  if (!object.name.empty()) return fmt::format("`{}`", object.name);
  return object.allocator.empty() ? "an unnamed object"
                                  : fmt::format("the block from `{}`", object.allocator);
}

std::string quote(const Span& span) {
  std::string text = "`";
  for (const char character : span.text) {
    const bool isSpace = std::string_view(" \t\r\n").find(character) != std::string_view::npos;
    if (!isSpace || text.back() != ' ') text += isSpace ? ' ' : character;
  }
  return text + '`';
}

std::string numberPhrase(const Number& number) {
  const auto value = number.constant();
  if (!value) return fmt::format("`{}`", number.text());
  return *value < 0 ? std::to_string(*value) : grouped(*value);
}

std::string bytesPhrase(const Number& bytes) {
  return numberPhrase(bytes) + (bytes.constant() == 1 ? " byte" : " bytes");
}

std::string configurationOf(const Launch& launch) {
  return fmt::format("<<<{}, {}>>>", shapeOf(launch.grid), shapeOf(launch.block));
}

std::string actionOf(const Step& step) {
  const Event::Kind kind = step.event->kind;
  const char* verb = kind == Event::Kind::Write       ? "writes"
                     : kind == Event::Kind::Read      ? "reads"
                     : kind == Event::Kind::Subscript ? "indexes"
                                                      : "updates";
  if (!step.kernel.empty()) return fmt::format("kernel `{}` {}", step.kernel, verb);
  return fmt::format("{} code {}", step.onDevice ? "device" : "host", verb);
}

}  // namespace drylaunch::analyze

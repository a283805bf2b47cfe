// Random statements for one thread, each as PTX and as a plain function that has the same effect.
//
// Some variables are "sure": always defined, they feed arithmetic, branches and addresses. The rest
// are "cargo": they start undefined and are only moved about, so it is exact which of their bytes
// are undefined, whatever the passes do.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "device.hpp"

namespace drylaunch::engine::test {

struct Value {
  std::uint64_t bits = 0;
  std::uint64_t undefined = 0;
};

inline constexpr unsigned kSure = 6;
inline constexpr unsigned kCargo = 4;
inline constexpr unsigned kVariables = kSure + kCargo;  // of each width
inline constexpr unsigned kArrayBytes = 32;

struct Variable {
  bool wide = false;
  unsigned index = 0;

  [[nodiscard]] std::string name() const { return (wide ? "%d" : "%r") + std::to_string(index); }
};

// One call of a function, in one thread.
class Activation {
 public:
  Activation();

  [[nodiscard]] Value operator[](Variable variable) const {
    return variables_.at(variable.wide ? 1 : 0).at(variable.index);
  }
  void set(Variable variable, Value value);

  std::array<bool, 2> flags{};                           // %p8 and %p9
  std::array<std::array<Value, kArrayBytes>, 2> arrays;  // a sure one and one for cargo, by byte
  std::uint64_t depth = 0;                               // how much deeper it may recurse
  bool usedUndefined = false;

 private:
  std::array<std::array<Value, kVariables>, 2> variables_;
};

enum class Next : std::uint8_t { Statement, Break, Continue, Return, Exit };

struct Code {
  std::string text;
  std::function<Next(Activation&)> run = [](Activation&) { return Next::Statement; };
};

// Leaves its answer in a predicate register.
struct Condition {
  std::string text;
  std::string predicate;  // may be negated
  std::function<bool(const Activation&)> holds;
};

[[nodiscard]] Code sequence(std::vector<Code> parts);

// Statements without control flow. They use the registers from 20 up, and %p0 to %p3, as scratch.
class Statements {
 public:
  explicit Statements(Random& random);

  [[nodiscard]] Variable sure(bool wide) { return {.wide = wide, .index = random_.below(kSure)}; }
  [[nodiscard]] Variable cargo(bool wide) {
    return {.wide = wide, .index = kSure + random_.below(kCargo)};
  }
  [[nodiscard]] Variable any(bool wide) { return random_.oneIn(2) ? sure(wide) : cargo(wide); }

  // Declares the arrays, and sets what is sure from %r0, %r1 and %d0.
  [[nodiscard]] Code prologue();
  [[nodiscard]] Condition condition(const std::string& predicate);
  [[nodiscard]] Code statement();

 private:
  // Each puts `guard` before the instructions that have an effect.
  Code arithmetic(const std::string& guard);
  Code move(const std::string& guard);
  Code rotate(const std::string& guard);
  Code repack(const std::string& guard);
  Code setFlag(const std::string& guard);
  Code accessArray(const std::string& guard);

  Random& random_;
  std::array<bool, 2> indexed_;  // whether an array has run-time indices, and so stays in memory
};

}  // namespace drylaunch::engine::test

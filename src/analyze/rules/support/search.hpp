// Looks for values of counters that satisfy some conditions and make a number large.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "analyze/model/trace.hpp"

namespace drylaunch::analyze {

// What some numbers depend on.
struct Variables {
  std::vector<const Atom*> counters;  // each after those that its range depends on
  std::vector<const Atom*> unknowns;
  // False if a counter has no range.
  bool evaluable = true;

  void add(const Number& number);
  [[nodiscard]] bool has(const Atom& atom) const;
};

class Search {
 public:
  Variables variables;
  bool firstRoundOnly = false;  // of loops

  void require(const Guard& guard);
  // One value for each unknown.
  void assume(std::vector<std::int64_t> values) { assumed_ = std::move(values); }
  // Moves to the best point that it finds. False if none satisfies the conditions.
  [[nodiscard]] bool maximize(const Number& goal);

  // At the current point. Nothing on overflow, or where signedness would matter.
  [[nodiscard]] std::optional<std::int64_t> evaluate(const Number& number) const;
  [[nodiscard]] std::vector<const Guard*> tightGuards() const;

 private:
  [[nodiscard]] std::optional<std::int64_t> valueOf(const Atom& atom) const;
  [[nodiscard]] std::int64_t roundsOf(const Atom& counter) const;
  [[nodiscard]] bool holds(const Guard& guard) const;
  [[nodiscard]] bool isFeasible() const;
  [[nodiscard]] bool findStart();
  void climb(std::size_t counter, bool upwards, const Number& goal);

  std::vector<const Guard*> guards_;
  std::vector<std::int64_t> assumed_;
  std::vector<std::int64_t> rounds_;  // how many steps each counter has taken
};

}  // namespace drylaunch::analyze

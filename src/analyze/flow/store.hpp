// The integers and pointers that memory is known to hold at one point of a walk.
#pragma once

#include <cstdint>
#include <limits>
#include <map>
#include <utility>
#include <vector>

#include "analyze/model/trace.hpp"

namespace drylaunch::analyze {

[[nodiscard]] bool sameValue(const Value& left, const Value& right);

// A cell that is absent is unknown. Methods that lose cells return the pointers that were in them.
class Store {
 public:
  static constexpr std::int64_t kWholeObject = std::numeric_limits<std::int64_t>::max();
  using Pointers = std::vector<Value>;

  // Null unless a value of just that size is there.
  [[nodiscard]] const Value* find(const Object* object, std::int64_t offset,
                                  std::uint64_t size) const;
  void put(const Object* object, std::int64_t offset, std::uint64_t size, Value value);
  void copy(const Object* to, std::int64_t toOffset, const Object* from, std::int64_t fromOffset,
            std::int64_t size);
  void adopt(const Store& other, const Object* object);
  [[nodiscard]] Pointers pointersIn(const Object* object) const;

  // The cells that overlap a range.
  Pointers forget(const Object* object, std::int64_t offset = 0, std::int64_t size = kWholeObject);
  template <class Test>
  Pointers forgetIf(Test test) {
    Pointers lost;
    std::erase_if(cells_, [&](const auto& entry) {
      if (!test(*entry.first.first, entry.second->value)) return false;
      collect(*entry.second, lost);
      return true;
    });
    return lost;
  }
  // Keeps what both agree on, and returns what either loses.
  Pointers meet(const Store& other);
  [[nodiscard]] std::size_t size() const { return cells_.size(); }

 private:
  struct Cell {
    std::uint64_t size;
    Value value;
  };
  using Key = std::pair<const Object*, std::int64_t>;
  static void collect(const Cell& cell, Pointers& pointers);

  // Shared, since the store is copied at every branch.
  std::map<Key, std::shared_ptr<const Cell>> cells_;
};

}  // namespace drylaunch::analyze

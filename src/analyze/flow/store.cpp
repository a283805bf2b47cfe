#include "analyze/flow/store.hpp"

namespace drylaunch::analyze {

bool sameValue(const Value& left, const Value& right) {
  return left.kind == right.kind && left.object == right.object && left.number.equals(right.number);
}

void Store::collect(const Cell& cell, Pointers& pointers) {
  if (cell.value.kind == Value::Kind::Pointer) pointers.push_back(cell.value);
}

const Value* Store::find(const Object* object, std::int64_t offset, std::uint64_t size) const {
  const auto cell = cells_.find({object, offset});
  return cell != cells_.end() && cell->second->size == size ? &cell->second->value : nullptr;
}

void Store::put(const Object* object, std::int64_t offset, std::uint64_t size, Value value) {
  forget(object, offset, static_cast<std::int64_t>(size));
  if (value.kind == Value::Kind::Unknown) return;
  cells_[{object, offset}] =
      std::make_shared<const Cell>(Cell{.size = size, .value = std::move(value)});
}

void Store::copy(const Object* to, std::int64_t toOffset, const Object* from,
                 std::int64_t fromOffset, std::int64_t size) {
  const std::vector<std::pair<Key, std::shared_ptr<const Cell>>> copied(
      cells_.lower_bound({from, fromOffset}), cells_.lower_bound({from, fromOffset + size}));
  forget(to, toOffset, size);
  for (const auto& [key, cell] : copied) cells_[{to, key.second - fromOffset + toOffset}] = cell;
}

void Store::adopt(const Store& other, const Object* object) {
  cells_.insert(other.cells_.lower_bound({object, 0}),
                other.cells_.lower_bound({object, kWholeObject}));
}

Store::Pointers Store::pointersIn(const Object* object) const {
  Pointers pointers;
  for (auto cell = cells_.lower_bound({object, 0});
       cell != cells_.end() && cell->first.first == object; ++cell) {
    collect(*cell->second, pointers);
  }
  return pointers;
}

Store::Pointers Store::forget(const Object* object, std::int64_t offset, std::int64_t size) {
  constexpr std::int64_t kLargestCell = 8;
  Pointers lost;
  auto cell =
      cells_.lower_bound({object, size == kWholeObject ? -kWholeObject : offset - kLargestCell});
  while (cell != cells_.end() && cell->first.first == object &&
         cell->first.second - offset < size) {
    if (size != kWholeObject &&
        cell->first.second + static_cast<std::int64_t>(cell->second->size) <= offset) {
      ++cell;
      continue;
    }
    collect(*cell->second, lost);
    cell = cells_.erase(cell);
  }
  return lost;
}

Store::Pointers Store::meet(const Store& other) {
  Pointers lost;
  std::erase_if(cells_, [&](const auto& entry) {
    const auto twin = other.cells_.find(entry.first);
    if (twin != other.cells_.end() &&
        (twin->second == entry.second || (twin->second->size == entry.second->size &&
                                          sameValue(twin->second->value, entry.second->value)))) {
      return false;
    }
    collect(*entry.second, lost);
    return true;
  });
  for (const auto& [key, cell] : other.cells_) {
    if (!cells_.contains(key)) collect(*cell, lost);
  }
  return lost;
}

}  // namespace drylaunch::analyze

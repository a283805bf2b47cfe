// Turns PTX instructions into operations.
#pragma once

#include <cstdint>
#include <initializer_list>

#include "ptx/module.hpp"
#include "semantics/operation.hpp"

namespace drylaunch::semantics {

enum class Value : std::uint32_t {};

// What the translation needs from the code generator, which also deals with the guard predicate.
class Builder {
 public:
  virtual ~Builder() = default;
  // A register, literal, special register or symbol as a value of `type`. Handles `!%p`, converts
  // literals to the type, and truncates a register that is wider than the type.
  virtual Value read(const ptx::Operand& operand, ptx::Type type) = 0;
  // To a register or the sink. Extends the value, by the type's sign, into a wider register.
  virtual void write(const ptx::Operand& operand, ptx::Type type, Value value) = 0;
  virtual Value constant(std::uint64_t bits, Width width) = 0;
  virtual Value apply(const Operation& operation, std::initializer_list<Value> sources) = 0;
  // The condition code of add.cc and its kin, as a predicate.
  virtual Value readCarry() = 0;
  virtual void writeCarry(Value carry) = 0;
};

// Emits a pure instruction, `mov` with its packing forms included. False if it is not one that we
// support; the caller then discards whatever was emitted.
[[nodiscard]] bool translate(const ptx::Instruction& instruction, Builder& builder);

// The new content of memory after `atom` or `red`, from the sources (old content, b, c); for
// `redux.sync`, the combination of two lanes. Null if unsupported.
[[nodiscard]] const Operation* combiner(const ptx::Instruction& instruction);

}  // namespace drylaunch::semantics

// Runs straight-line PTX on columns of values, following undefined bits as each Flow prescribes.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "ptx/module.hpp"
#include "semantics/translate.hpp"

namespace drylaunch::semantics {

using Column = std::vector<std::uint64_t>;

// Parses instructions over the registers that tests/data/semantics/spellings.py describes.
class Snippet {
 public:
  explicit Snippet(const std::string& text);
  [[nodiscard]] const std::vector<ptx::Instruction>& instructions() const;

 private:
  std::shared_ptr<const ptx::Module> module_;
};

// `operation.warps` on whole warps. With `inPlace`, the result overwrites a source of its width.
Column runWarps(const Operation& operation, std::span<const Column> sources, bool inPlace);
Column runScalar(const Operation& operation, std::span<const Column> sources);

class Machine : public Builder {
 public:
  struct Content {
    Column values;
    std::uint64_t undefinedBits = 0;  // of the first row
  };

  // Fails the test wherever an operation's `warps` and `scalar` disagree.
  explicit Machine(std::size_t rows = kWarpSize) : rows_(rows) {}

  // False if an instruction is unsupported.
  [[nodiscard]] bool run(const Snippet& snippet);
  void set(const std::string& name, std::uint64_t value, std::uint64_t undefinedBits = 0);

  std::map<std::string, Content> registers;
  std::vector<const Operation*> applied;

  Value read(const ptx::Operand& operand, ptx::Type type) override;
  void write(const ptx::Operand& operand, ptx::Type type, Value value) override;
  Value constant(std::uint64_t bits, Width width) override;
  Value apply(const Operation& operation, std::initializer_list<Value> sources) override;
  Value readCarry() override { return carry_; }
  void writeCarry(Value carry) override { carry_ = carry; }

 private:
  Value add(Content content, Width width);
  bool runAtomic(const ptx::Instruction& instruction);

  std::size_t rows_;
  std::vector<Content> values_;
  std::vector<Width> widths_;
  Value carry_{};
};

}  // namespace drylaunch::semantics

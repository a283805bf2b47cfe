#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "engine/program.hpp"
#include "runtime/launches.hpp"
#include "runtime/modules.hpp"

namespace drylaunch::runtime {

class Module {
 public:
  struct ManagedVariable {
    void** pointer = nullptr;
    std::string symbol;
    std::uint64_t bytes = 0;
  };

  std::vector<const void*> fatbins;
  std::vector<ManagedVariable> managedVariables;
  std::shared_ptr<engine::Program> program;  // null until it is loaded
  unsigned targetSm = 0;
  Status failure = Status::Success;
};

// Thread-safe. Code that cannot be loaded makes the verdict incomplete and refuses the call.
class ModuleTable {
 public:
  struct Function {
    std::shared_ptr<const engine::Kernel> kernel;
    KernelSettings settings;
    unsigned targetSm = 0;

    [[nodiscard]] KernelFacts facts() const { return {kernel.get(), settings, targetSm}; }
  };

  explicit ModuleTable(memory::AddressSpace& memory) : memory_(memory) {}

  [[nodiscard]] Module& add(std::vector<const void*> fatbins);
  void addKernel(Module& module, const void* key, std::string symbol);
  void addVariable(Module& module, const void* shadow, std::string symbol, std::uint64_t bytes);
  void addManagedVariable(Module& module, Module::ManagedVariable variable);
  void load(const Call& call, Module& module);
  // Variables start afresh, and kernels lose their settings.
  void unloadAll(const Call& call);

  // Nothing if no kernel has that key.
  [[nodiscard]] std::optional<Function> findKernel(const Call& call, const void* key);
  void configure(const void* key, const KernelSettings& settings);
  // Null if no variable has that shadow.
  [[nodiscard]] memory::Allocation* findVariable(const Call& call, const void* shadow);
  // The name of the device variable within whose shadow a host address lies; otherwise empty.
  [[nodiscard]] std::string variableShadowedAt(memory::Address address) const;

 private:
  struct KernelEntry {
    Module* module = nullptr;
    std::string symbol;
    Function function;
  };
  struct VariableEntry {
    Module* module = nullptr;
    std::string symbol;
    std::uint64_t bytes = 0;
  };

  engine::Program& programOf(const Call& call, Module& module);

  memory::AddressSpace& memory_;
  mutable std::mutex mutex_;
  std::deque<Module> modules_;
  std::unordered_map<const void*, KernelEntry> kernels_;
  std::map<memory::Address, VariableEntry> variables_;
};

}  // namespace drylaunch::runtime

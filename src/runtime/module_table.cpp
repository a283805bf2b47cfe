#include "runtime/module_table.hpp"

#include <fmt/core.h>

#include <cstring>
#include <utility>

#include "findings/channel.hpp"
#include "findings/wording.hpp"
#include "host/provenance.hpp"
#include "ptx/fatbin.hpp"

namespace drylaunch::runtime {
namespace {

constexpr const char* kEmbedPtx =
    "give the sources to `drylaunch run`, or rebuild with `-arch=compute_80`, which embeds PTX";

Status reportMissingCode(const Call& call, const std::string& what) {
  Channel::instance().reportIncomplete(
      fmt::format("the program holds no PTX for {}, and drylaunch cannot run machine code", what),
      kEmbedPtx, call.site().location());
  return Status::NoKernelImage;
}

Status reportUnreadableCode(const Call& call, const ptx::ParseError& error) {
  Channel::instance().reportIncomplete(
      fmt::format("the program's device code cannot be read: {}", error.what()),
      "check any inline PTX, and rebuild with nvcc 13 and `-arch=compute_80`",
      call.site().location());
  return Status::InvalidPtx;
}

// nvcc links NVIDIA's device runtime into every -rdc program. It serves dynamic parallelism, and
// works only with NVIDIA's driver.
bool isDeviceRuntime(const std::string& text) {
  return text.find("cuda_device_runtime_cu") != std::string::npos;
}

std::vector<std::shared_ptr<const ptx::Module>> parse(const std::vector<const void*>& fatbins) {
  std::vector<std::shared_ptr<const ptx::Module>> modules;
  for (const void* fatbin : fatbins) {
    std::optional<std::string> text = ptx::extractPtx(ptx::fatbinAt(fatbin));
    if (text && (fatbins.size() == 1 || !isDeviceRuntime(*text))) {
      modules.push_back(ptx::Module::parse(std::move(*text)));
    }
  }
  return modules;
}

// The host dereferences these pointers unasked, so a variable whose code is missing gets memory
// too.
void publishManagedVariables(const Call& call, const Module& module, memory::AddressSpace& memory) {
  for (const Module::ManagedVariable& variable : module.managedVariables) {
    memory::Allocation* allocation =
        module.program ? module.program->findVariable(variable.symbol) : nullptr;
    if (allocation == nullptr) {
      allocation =
          memory.allocate(memory::Kind::Managed, variable.bytes,
                          std::make_shared<host::HostProvenance>(call.function(), call.site()));
      if (allocation != nullptr) {
        std::memset(allocation->data, 0, variable.bytes);
        allocation->definedness.define(0, variable.bytes);
      }
    }
    *variable.pointer = allocation != nullptr ? allocation->data : nullptr;
  }
}

}  // namespace

Module& ModuleTable::add(std::vector<const void*> fatbins) {
  const std::scoped_lock lock(mutex_);
  Module& module = modules_.emplace_back();
  module.fatbins = std::move(fatbins);
  return module;
}

void ModuleTable::addKernel(Module& module, const void* key, std::string symbol) {
  const std::scoped_lock lock(mutex_);
  kernels_[key] = {.module = &module, .symbol = std::move(symbol), .function = {}};
}

void ModuleTable::addVariable(Module& module, const void* shadow, std::string symbol,
                              std::uint64_t bytes) {
  const std::scoped_lock lock(mutex_);
  variables_[reinterpret_cast<memory::Address>(shadow)] = {&module, std::move(symbol), bytes};
}

void ModuleTable::addManagedVariable(Module& module, Module::ManagedVariable variable) {
  const std::scoped_lock lock(mutex_);
  module.managedVariables.push_back(std::move(variable));
}

void ModuleTable::load(const Call& call, Module& module) {
  const std::scoped_lock lock(mutex_);
  programOf(call, module);
}

void ModuleTable::unloadAll(const Call& call) {
  const std::scoped_lock lock(mutex_);
  for (auto& [key, entry] : kernels_) entry.function = {};
  for (Module& module : modules_) {
    const bool wasLoaded = std::exchange(module.program, nullptr) != nullptr;
    // The host asks for its pointers to managed variables only once.
    if (wasLoaded && !module.managedVariables.empty()) programOf(call, module);
  }
}

std::optional<ModuleTable::Function> ModuleTable::findKernel(const Call& call, const void* key) {
  const std::scoped_lock lock(mutex_);
  const auto found = kernels_.find(key);
  if (found == kernels_.end()) return std::nullopt;
  KernelEntry& entry = found->second;
  if (entry.function.kernel) return entry.function;

  const engine::Kernel* kernel = nullptr;
  try {
    kernel = programOf(call, *entry.module).findKernel(entry.symbol);
  } catch (const ptx::ParseError& error) {
    throw Refusal{reportUnreadableCode(call, error)};
  }
  if (kernel == nullptr) {
    throw Refusal{
        reportMissingCode(call, fmt::format("kernel `{}`", plainFunctionName(entry.symbol)))};
  }
  entry.function.kernel = {entry.module->program, kernel};
  entry.function.targetSm = entry.module->targetSm;
  return entry.function;
}

void ModuleTable::configure(const void* key, const KernelSettings& settings) {
  const std::scoped_lock lock(mutex_);
  kernels_.at(key).function.settings = settings;
}

memory::Allocation* ModuleTable::findVariable(const Call& call, const void* shadow) {
  const std::scoped_lock lock(mutex_);
  const auto found = variables_.find(reinterpret_cast<memory::Address>(shadow));
  if (found == variables_.end()) return nullptr;
  const VariableEntry& entry = found->second;
  memory::Allocation* variable = programOf(call, *entry.module).findVariable(entry.symbol);
  if (variable == nullptr) {
    throw Refusal{reportMissingCode(call, fmt::format("variable `{}`", demangled(entry.symbol)))};
  }
  return variable;
}

std::string ModuleTable::variableShadowedAt(memory::Address address) const {
  const std::scoped_lock lock(mutex_);
  auto entry = variables_.upper_bound(address);
  if (entry == variables_.begin()) return {};
  --entry;
  return address - entry->first < entry->second.bytes ? demangled(entry->second.symbol)
                                                      : std::string();
}

engine::Program& ModuleTable::programOf(const Call& call, Module& module) {
  if (!module.program && module.failure == Status::Success) {
    try {
      auto parsed = parse(module.fatbins);
      if (parsed.empty()) {
        module.failure = reportMissingCode(call, "compute capability 8.0");
      } else {
        module.targetSm = parsed.front()->targetSm();
        module.program = std::make_shared<engine::Program>(std::move(parsed), memory_);
      }
    } catch (const ptx::ParseError& error) {
      module.failure = reportUnreadableCode(call, error);
    } catch (const std::bad_alloc&) {
      Channel::instance().reportIncomplete(
          "the program's `__device__` variables do not fit in this machine's memory",
          "make them smaller for this run", call.site().location());
      module.failure = Status::OutOfMemory;
    }
    publishManagedVariables(call, module, memory_);
  }
  if (!module.program) throw Refusal{module.failure};
  return *module.program;
}

}  // namespace drylaunch::runtime

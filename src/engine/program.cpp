#include "engine/program.hpp"

#include <functional>
#include <map>
#include <mutex>
#include <numeric>

#include "engine/kernel_code.hpp"
#include "engine/lower/kernel_builder.hpp"
#include "findings/wording.hpp"

namespace drylaunch::engine {
namespace {

Kernel compile(const Symbol& symbol, Symbols& symbols) {
  const ptx::Function& function = *symbol.function;
  Kernel kernel;
  kernel.symbol = function.name;
  kernel.name = plainFunctionName(function.name);
  kernel.code = KernelBuilder(symbols).build(symbol);
  // The first place is that of the kernel's first instruction.
  kernel.location = kernel.code->places.locate(1);

  const std::vector<std::uint32_t> offsets = argumentOffsets(function);
  const auto sources = symbol.module->sourceParameters(function);
  for (std::size_t index = 0; index < function.parameters.size(); ++index) {
    kernel.parameters.push_back(
        {.offset = offsets[index],
         .size = static_cast<std::uint32_t>(function.parameters[index].size),
         .source = sources.size() == function.parameters.size() ? sources[index] : nullptr});
  }
  kernel.argumentBytes = offsets.back();

  for (const SharedVariable& variable : kernel.code->sharedVariables) {
    if (variable.name != kReservedSharedName) kernel.staticSharedBytes += variable.size;
  }
  const ir::Routine& routine = kernel.code->routines.front();
  for (const std::uint32_t local : routine.usedLocals)
    kernel.localBytes += routine.locals[local].size;
  if (function.maxThreads) {
    kernel.maxThreadsPerBlock = std::accumulate(function.maxThreads->begin(),
                                                function.maxThreads->end(), 1U, std::multiplies{});
  }
  kernel.requiredBlock = function.requiredThreads;
  return kernel;
}

}  // namespace

struct Program::State {
  State(std::vector<std::shared_ptr<const ptx::Module>> modules, memory::AddressSpace& memory)
      : symbols(std::move(modules), memory) {}

  std::mutex mutex;
  Symbols symbols;
  std::map<std::string, Kernel, std::less<>> kernels;
};

Program::Program(std::vector<std::shared_ptr<const ptx::Module>> modules,
                 memory::AddressSpace& memory)
    : state_(std::make_unique<State>(std::move(modules), memory)) {}

Program::~Program() = default;

const Kernel* Program::findKernel(std::string_view symbol) {
  const std::scoped_lock lock(state_->mutex);
  if (const auto known = state_->kernels.find(symbol); known != state_->kernels.end()) {
    return &known->second;
  }
  const std::optional<Symbol> found = state_->symbols.resolve(symbol);
  if (!found || found->function == nullptr || !found->function->isKernel) return nullptr;
  return &state_->kernels.emplace(symbol, compile(*found, state_->symbols)).first->second;
}

memory::Allocation* Program::findVariable(std::string_view symbol) const {
  const std::scoped_lock lock(state_->mutex);
  const std::optional<Symbol> found = state_->symbols.resolve(symbol);
  if (!found || found->variable == nullptr || found->variable->space == ptx::Space::Shared) {
    return nullptr;
  }
  return &state_->symbols.storageOf(*found);
}

}  // namespace drylaunch::engine

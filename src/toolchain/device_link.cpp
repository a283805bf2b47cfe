#include "toolchain/device_link.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <map>
#include <set>

#include "findings/wording.hpp"
#include "ptx/module.hpp"
#include "toolchain/link_errors.hpp"

namespace drylaunch::toolchain {
namespace {

constexpr std::uint64_t kSharedLimit = 48 << 10;
constexpr std::uint64_t kConstantLimit = 64 << 10;

// A function or a variable of some module.
struct Symbol {
  const ptx::Module* module = nullptr;
  const ptx::Function* function = nullptr;
  const ptx::Variable* variable = nullptr;

  [[nodiscard]] std::string_view name() const {
    return function != nullptr ? function->name : variable->name;
  }
  [[nodiscard]] ptx::Linkage linkage() const {
    return function != nullptr ? function->linkage : variable->linkage;
  }
  // Dynamic shared memory is `extern`, but needs no definition.
  [[nodiscard]] bool isDefined() const {
    if (function != nullptr) return function->hasBody;
    return variable->linkage != ptx::Linkage::Extern || variable->space == ptx::Space::Shared;
  }
  auto operator<=>(const Symbol&) const = default;
};

bool isProvidedByDriver(std::string_view name) {
  return name.starts_with("__") || name.starts_with("cuda") || name == "vprintf" ||
         name == "malloc" || name == "free";
}

Location placeOf(const ptx::Module& module, const ptx::Body& body, std::uint32_t index) {
  for (; index != 0; index = body.positions[index].inlinedAt) {
    const ptx::Position& position = body.positions[index];
    std::string file(module.fileName(position.file));
    if (!isLibraryFile(file)) return {std::move(file), position.line, position.column};
  }
  return {};
}

// nvcc's front end only warns of these.
Finding voteWithoutMask(Location place, SourceIndex& sources) {
  // In a debug build, the instruction is in a function of the toolkit's.
  for (const char* name : {"__ballot", "__any", "__all"}) {
    if (!place.known()) place = sources.firstMention(name);
  }
  Finding finding;
  finding.rule = "build/removed-api";
  finding.message = "`__ballot`, `__any` and `__all` do not exist on any GPU that CUDA 13 serves";
  finding.location = std::move(place);
  finding.help = {
      "add `_sync` to the name, and pass first the mask of the lanes that take part, such as "
      "0xffffffff"};
  return finding;
}

template <typename Visit>
void forEachSymbol(const std::vector<ptx::Operand>& operands, const Visit& visit) {
  for (const ptx::Operand& operand : operands) {
    if (operand.kind == ptx::Operand::Kind::Symbol) visit(operand.name);
    forEachSymbol(operand.elements, visit);
  }
}

class Checker {
 public:
  Checker(bool relocatable, SourceIndex& sources) : relocatable_(relocatable), sources_(sources) {}

  void add(std::shared_ptr<const ptx::Module> module) {
    for (const ptx::Function& function : module->functions())
      declare({module.get(), &function, nullptr});
    for (const ptx::Variable& variable : module->variables())
      declare({module.get(), nullptr, &variable});
    modules_.push_back(std::move(module));
  }

  DeviceLink finish() {
    for (const auto& module : modules_) {
      std::vector<Symbol> constants;
      for (const ptx::Variable& variable : module->variables()) {
        const Symbol symbol{module.get(), nullptr, &variable};
        if (variable.space == ptx::Space::Const && symbol.isDefined()) constants.push_back(symbol);
      }
      checkTotal(constants, "the file", false);
      for (const ptx::Function& function : module->functions()) {
        if (function.isKernel && function.hasBody) checkKernel({module.get(), &function, nullptr});
      }
    }
    return std::move(result_);
  }

 private:
  void declare(const Symbol& symbol) {
    local_.emplace(std::pair(symbol.module, symbol.name()), symbol);
    if (!symbol.isDefined() || symbol.linkage() == ptx::Linkage::Extern) return;
    // Without -rdc, nvcc marks no variable as visible.
    if (relocatable_ && symbol.linkage() == ptx::Linkage::Internal) return;
    const auto [held, isNew] = exported_.emplace(symbol.name(), symbol);
    if (!isNew && relocatable_ && symbol.linkage() == ptx::Linkage::Visible &&
        held->second.linkage() == ptx::Linkage::Visible) {
      result_.findings.push_back(multipleDefinition(
          demangled(symbol.name()), placeOfDefinition(symbol), placeOfDefinition(held->second)));
    }
  }

  Location placeOfDefinition(const Symbol& symbol) {
    const std::string name = unqualifiedName(demangled(symbol.name()));
    if (symbol.function != nullptr) {
      const ptx::Body& body = symbol.module->body(*symbol.function);
      const Location start =
          body.positions.size() > 1 ? placeOf(*symbol.module, body, 1) : Location();
      return start.known() ? sources_.locate(start.file, start.line, name) : start;
    }
    const ptx::SourceVariable* source = symbol.module->sourceVariable(symbol.name());
    if (source == nullptr) return sources_.firstMention(name);
    return sources_.locate(std::string(symbol.module->fileName(source->file)), source->line, name);
  }

  // Empty if no file defines it.
  std::optional<Symbol> resolve(const ptx::Module& module, std::string_view name,
                                const std::function<Location()>& use) {
    const auto declared = local_.find({&module, name});
    if (declared == local_.end()) return std::nullopt;
    if (declared->second.isDefined()) return declared->second;
    if (const auto elsewhere = exported_.find(name); elsewhere != exported_.end()) {
      result_.needsRelocation = true;
      return elsewhere->second;
    }
    if (!isProvidedByDriver(name) && undefined_.insert(name).second) {
      result_.findings.push_back(undefinedReference(demangled(name), use(), sources_));
    }
    return std::nullopt;
  }

  // What a function names: functions, and variables of the module or of its own.
  const std::set<Symbol>& usesOf(const Symbol& user) {
    const auto [entry, isNew] = uses_.try_emplace(user);
    std::set<Symbol>& uses = entry->second;
    if (!isNew) return uses;
    const ptx::Body& body = user.module->body(*user.function);
    for (const ptx::Variable& variable : body.variables) {
      if (variable.space == ptx::Space::Shared) uses.insert({user.module, nullptr, &variable});
    }
    for (const ptx::Instruction& instruction : body.instructions) {
      const auto use = [&] { return placeOf(*user.module, body, instruction.position); };
      if (instruction.opcode == ptx::Opcode::Call &&
          instruction.operands[1].kind == ptx::Operand::Kind::Register) {
        result_.indirectCalls.push_back(use());
      }
      if (instruction.opcode == ptx::Opcode::Vote && !instruction.has(ptx::Modifier::Sync)) {
        result_.findings.push_back(voteWithoutMask(use(), sources_));
      }
      forEachSymbol(instruction.operands, [&](std::string_view name) {
        if (const auto symbol = resolve(*user.module, name, use)) uses.insert(*symbol);
      });
    }
    return uses;
  }

  void checkKernel(const Symbol& kernel) {
    std::set<Symbol> seen{kernel};
    std::vector<Symbol> pending{kernel};
    std::vector<Symbol> shared;
    while (!pending.empty()) {
      const Symbol user = pending.back();
      pending.pop_back();
      for (const Symbol& used : usesOf(user)) {
        if (!seen.insert(used).second) continue;
        if (used.function != nullptr && !used.function->isKernel) pending.push_back(used);
        if (used.variable != nullptr && used.variable->space == ptx::Space::Shared)
          shared.push_back(used);
      }
    }
    checkTotal(shared, fmt::format("kernel `{}`", plainFunctionName(kernel.name())), true);
  }

  void checkTotal(const std::vector<Symbol>& variables, const std::string& owner, bool isShared) {
    const auto sizeOf = [](const Symbol& symbol) { return symbol.variable->size; };
    const std::uint64_t limit = isShared ? kSharedLimit : kConstantLimit;
    std::uint64_t total = 0;
    for (const Symbol& symbol : variables) total += sizeOf(symbol);
    if (total <= limit) return;
    const Symbol largest = std::ranges::max(variables, {}, sizeOf);
    Finding& finding = result_.findings.emplace_back();
    finding.rule = "build/too-much-static-memory";
    finding.message =
        fmt::format("{} declares {} of {} memory, and the limit is {}", owner,
                    counted(total, "byte"), isShared ? "shared" : "constant", grouped(limit));
    finding.location = placeOfDefinition(largest);
    finding.label = "takes " + counted(sizeOf(largest), "byte");
    finding.help = {isShared
                        ? "use smaller tiles, or `extern __shared__` memory with a limit raised by "
                          "`cudaFuncSetAttribute`"
                        : "keep the large table in `__device__` memory"};
  }

  bool relocatable_;
  SourceIndex& sources_;
  std::vector<std::shared_ptr<const ptx::Module>> modules_;
  std::map<std::pair<const ptx::Module*, std::string_view>, Symbol> local_;
  std::map<std::string_view, Symbol> exported_;
  std::map<Symbol, std::set<Symbol>> uses_;
  std::set<std::string_view> undefined_;
  DeviceLink result_;
};

}  // namespace

DeviceLink checkDeviceLink(std::vector<std::string> ptx, bool relocatable, SourceIndex& sources) {
  try {
    Checker checker(relocatable, sources);
    for (std::string& text : ptx) checker.add(ptx::Module::parse(std::move(text)));
    return checker.finish();
  } catch (const ptx::ParseError&) {
    return {};
  }
}

}  // namespace drylaunch::toolchain

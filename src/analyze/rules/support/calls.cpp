#include "analyze/rules/support/calls.hpp"

#include <algorithm>
#include <array>

namespace drylaunch::analyze {
namespace {

// One letter for each parameter: destination, source, either as a symbol (in capitals), pitch and
// offset of the operand before or of the symbol, number of bytes, height, kind, value, queue.
struct Signature {
  std::string_view function;
  std::string_view parameters;
};

constexpr std::array<Signature, 15> kTransferSignatures = {{
    {"cudaMemcpy", "dsnk"},
    {"cudaMemcpyAsync", "dsnkq"},
    {"cudaMemcpy2D", "dpspnhk"},
    {"cudaMemcpy2DAsync", "dpspnhkq"},
    {"cudaMemcpyToSymbol", "Dsnok"},
    {"cudaMemcpyToSymbolAsync", "Dsnokq"},
    {"cudaMemcpyFromSymbol", "dSnok"},
    {"cudaMemcpyFromSymbolAsync", "dSnokq"},
    {"cudaMemset", "dvn"},
    {"cudaMemsetAsync", "dvnq"},
    {"cudaMemset2D", "dpvnh"},
    {"cudaMemset2DAsync", "dpvnhq"},
    {"memcpy", "dsn"},
    {"memmove", "dsn"},
    {"memset", "dvn"},
}};

bool isOneOf(std::string_view name, std::initializer_list<std::string_view> names) {
  return std::ranges::find(names, name) != names.end();
}

}  // namespace

const Object* Operand::object() const { return targetOf(pointer->value); }

std::optional<Number> Operand::start() const {
  if (object() == nullptr) return std::nullopt;
  if (offset == nullptr) return pointer->value.number;
  if (offset->value.kind != Value::Kind::Number) return std::nullopt;
  return pointer->value.number + offset->value.number;
}

const Type* Operand::element() const {
  const Type* type = elementOf(pointer->type);
  while (type != nullptr && type->kind == Type::Kind::Array) type = elementOf(*type);
  return type;
}

std::optional<Direction> Transfer::direction() const {
  const auto value = kind != nullptr ? kind->value.constant() : std::nullopt;
  if (!value || *value < 0 || *value > static_cast<int>(Direction::DeviceToDevice))
    return std::nullopt;
  return static_cast<Direction>(*value);
}

std::optional<bool> Transfer::expectsDevice(const Operand& operand) const {
  if (!isCuda) return false;
  if (fillValue != nullptr) return true;
  const auto said = direction();
  if (!said) return std::nullopt;
  return said == Direction::DeviceToDevice ||
         said == (operand.isDestination ? Direction::HostToDevice : Direction::DeviceToHost);
}

const Operand* Transfer::opposite(const Operand& operand) const {
  return operands.size() == 2 ? &operands[operand.isDestination ? 1 : 0] : nullptr;
}

std::optional<Transfer> transferOf(const Event& event) {
  if (event.kind != Event::Kind::Call || !event.isLibraryFunction) return std::nullopt;
  const auto* signature =
      std::ranges::find(kTransferSignatures, event.function, &Signature::function);
  if (signature == kTransferSignatures.end() ||
      event.arguments.size() != signature->parameters.size())
    return std::nullopt;

  Transfer transfer;
  transfer.event = &event;
  transfer.isCuda = event.function.starts_with("cuda");
  transfer.isAsync = event.function.ends_with("Async");
  for (std::size_t index = 0; index < event.arguments.size(); ++index) {
    const Argument* argument = &event.arguments[index];
    switch (const char letter = signature->parameters[index]) {
      case 'p': transfer.operands.back().pitch = argument; break;
      case 'o': transfer.operands[transfer.operands[0].isSymbol ? 0 : 1].offset = argument; break;
      case 'n': transfer.size = argument; break;
      case 'h': transfer.height = argument; break;
      case 'k': transfer.kind = argument; break;
      case 'v': transfer.fillValue = argument; break;
      case 'q': transfer.stream = argument; break;
      default:
        transfer.operands.push_back({.pointer = argument,
                                     .isDestination = index == 0,
                                     .isSymbol = letter == 'D' || letter == 'S'});
    }
  }
  return transfer;
}

bool isCallOf(const Event& event, std::string_view function, std::size_t arguments) {
  return event.kind == Event::Kind::Call && event.function == function &&
         event.arguments.size() >= arguments;
}

bool isRelease(const Event& event) {
  if (event.kind != Event::Kind::Call || event.arguments.empty()) return false;
  return event.function.starts_with("delete")
             ? isOneOf(event.function, {"delete", "delete[]"})
             : event.isLibraryFunction &&
                   isOneOf(event.function, {"free", "cudaFree", "cudaFreeAsync", "cudaFreeHost"});
}

bool isAtomicUpdate(const Event& event) {
  return event.kind == Event::Kind::Call && event.isLibraryFunction && !event.arguments.empty() &&
         event.function.starts_with("atomic") && !event.function.starts_with("atomic_") &&
         !event.function.starts_with("atomicExch");
}

bool mayWait(const Event& event) {
  if (event.kind != Event::Kind::Call) return false;
  if (!event.isLibraryFunction) return true;
  if (const auto transfer = transferOf(event)) {
    // A copy to or from pageable memory may be staged, and so wait after all.
    const auto isPageable = [&](const Operand& operand) {
      return operand.object() != nullptr ? operand.object()->onHost()
                                         : transfer->expectsDevice(operand) != true;
    };
    return transfer->isCuda &&
           (!transfer->isAsync || std::ranges::any_of(transfer->operands, isPageable));
  }
  if (event.isStandard) {
    // Other threads and callbacks may do the waiting.
    const auto isCallback = [](const Argument& argument) {
      return (argument.span.known() && argument.type.size == 0) ||
             argument.type.name.find("lambda") != std::string::npos;
    };
    return isOneOf(event.function, {"join", "get", "wait", "lock", "load", "operator()"}) ||
           (event.function != "operator<<" && std::ranges::any_of(event.arguments, isCallback));
  }
  return !isOneOf(event.function, {"cudaGetLastError",
                                   "cudaPeekAtLastError",
                                   "cudaGetErrorString",
                                   "cudaGetErrorName",
                                   "cudaEventRecord",
                                   "cudaEventCreate",
                                   "cudaEventElapsedTime",
                                   "cudaStreamWaitEvent",
                                   "cudaMemPrefetchAsync",
                                   "printf",
                                   "fprintf",
                                   "puts",
                                   "putchar",
                                   "fflush",
                                   "clock",
                                   "gettimeofday",
                                   "clock_gettime",
                                   "min",
                                   "max",
                                   "rand",
                                   "usleep",
                                   "sleep"});
}

bool follows(const Event& later, const Event& earlier) {
  const Scope* scope = earlier.scope;
  while (scope->isLoop && !scope->encloses(*later.scope)) scope = scope->parent;
  return scope->encloses(*later.scope);
}

const Object* targetOf(const Value& value) {
  const bool isKnown = value.kind == Value::Kind::Pointer && value.object != nullptr &&
                       value.object->kind != Object::Kind::Unknown;
  return isKnown ? value.object : nullptr;
}

const Type* elementOf(const Type& type) {
  const bool hasSize =
      type.element && type.element->size != 0 && type.element->kind != Type::Kind::Void;
  return hasSize ? type.element.get() : nullptr;
}

bool pointsNowhere(const Value& value) {
  return value.kind == Value::Kind::Null || value.kind == Value::Kind::Unset;
}

}  // namespace drylaunch::analyze

#include <fmt/core.h>

#include <utility>

#include "analyze/opencl/host_rules.hpp"
#include "findings/wording.hpp"

namespace drylaunch::analyze::opencl {
namespace {

using Given = Setting::Kind;

struct Mismatch {
  std::string what;  // follows "is given"
  std::string help;
};

bool isNumberType(const Type& type) {
  return type.kind == Type::Kind::Integer || type.kind == Type::Kind::Floating;
}

std::optional<Mismatch> mismatchForBuffer(const Setting& setting) {
  const std::string& value = setting.value->bare.text;
  if (setting.kind == Given::Bare) {
    return Mismatch{fmt::format("the handle `{}` itself, not its address", value),
                    fmt::format("write `&{}`", value)};
  }
  const bool isHostData =
      setting.kind == Given::Data &&
      (isNumberType(setting.type) || (setting.type.element && isNumberType(*setting.type.element)));
  if (isHostData) {
    return Mismatch{fmt::format("`{}`, which is host data and no buffer", value),
                    "make a buffer with `clCreateBuffer` and pass its `cl_mem`; or are the indices "
                    "out of order?"};
  }
  if (setting.size && *setting.size != sizeof(void*)) {
    return Mismatch{fmt::format("a size of {}", counted(*setting.size, "byte")),
                    "the size is that of the handle, `sizeof(cl_mem)`, not that of the data"};
  }
  return std::nullopt;
}

std::optional<Mismatch> mismatchForLocal(const Setting& setting) {
  const std::string help =
      setting.event->owner.empty()
          ? "pass the bytes that each work-group needs, and NULL as the value"
          : "pass `cl::Local(bytes)`, with the bytes that each work-group needs";
  if (setting.kind != Given::Null && setting.kind != Given::Unknown)
    return Mismatch{"a value, which local memory cannot have", help};
  if (setting.size == 0) return Mismatch{"a size of 0", help};
  return std::nullopt;
}

std::optional<Mismatch> mismatchForValue(const Setting& setting, const Type& wanted) {
  const std::string help = fmt::format(
      "pass a variable of type `{}`, with its size",
      isNumberType(wanted) && wanted.name.find(' ') == std::string::npos ? "cl_" + wanted.name
                                                                         : wanted.name);
  if (setting.kind == Given::Null) return Mismatch{"no value", help};
  if (setting.kind == Given::Handle || setting.kind == Given::Bare) {
    return Mismatch{
        "a buffer",
        "are the indices out of order? A buffer needs a `__global` pointer as its parameter"};
  }
  const bool isTyped = setting.kind == Given::Data && isNumberType(setting.type);
  if (setting.size && wanted.size != 0 && std::cmp_not_equal(*setting.size, wanted.size)) {
    return Mismatch{
        fmt::format("{}{}, where it takes {}",
                    isTyped ? fmt::format("a value of type `{}` and ", setting.type.name) : "",
                    counted(*setting.size, "byte"), wanted.size),
        help};
  }
  // Bytes may stand for anything, a `half` has no host type, and a wider integer keeps its low
  // bytes.
  if (!isTyped || !isNumberType(wanted) || wanted.size < sizeof(float) || setting.type.size == 1)
    return std::nullopt;
  const bool fits = setting.type.kind == wanted.kind &&
                    (setting.type.size == wanted.size ||
                     (wanted.kind == Type::Kind::Integer && setting.type.size > wanted.size));
  if (fits) return std::nullopt;
  return Mismatch{fmt::format("a value of type `{}`, which is not converted", setting.type.name),
                  help};
}

std::optional<Mismatch> mismatchOf(const Setting& setting, const KernelParameter& parameter) {
  switch (parameter.kind) {
    case KernelParameter::Kind::Buffer: return mismatchForBuffer(setting);
    case KernelParameter::Kind::Local: return mismatchForLocal(setting);
    case KernelParameter::Kind::Value: return mismatchForValue(setting, parameter.type);
    case KernelParameter::Kind::Opaque: break;
  }
  return setting.kind == Given::Bare ? mismatchForBuffer(setting) : std::nullopt;
}

}  // namespace

void checkArgumentTypes(const HostCalls& calls, Found& found) {
  for (const Setting& setting : calls.settings) {
    const KernelParameter* parameter = setting.parameter();
    // A handle in place of its address is wrong for any kernel.
    const std::optional<Mismatch> mismatch = parameter != nullptr ? mismatchOf(setting, *parameter)
                                             : setting.kind == Given::Bare
                                                 ? mismatchForBuffer(setting)
                                                 : std::nullopt;
    if (!mismatch) continue;
    const std::string subject =
        parameter == nullptr ? "the kernel's argument"
                             : fmt::format("argument {} of kernel `{}`, `{}`,", *setting.index,
                                           setting.kernel->name, parameter->span.text);
    Diagnosis& diagnosis = addError(found, *setting.event, "launch/argument-type",
                                    fmt::format("{} is given {}", subject, mismatch->what));
    diagnosis.finding.help = {mismatch->help};
    if (parameter != nullptr)
      diagnosis.finding.related = {{"the parameter is declared here", parameter->span.location}};
    const Span& value = setting.value->bare;
    if (mismatch->help == fmt::format("write `&{}`", value.text) && value.editable &&
        !value.text.ends_with(')')) {
      diagnosis.fix = {{value.location.file, value.offset, 0, "&"}};
    }
  }
}

}  // namespace drylaunch::analyze::opencl

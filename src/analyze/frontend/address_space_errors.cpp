// OpenCL pointers that name no address space, or the wrong one.
#include <clang/Basic/DiagnosticSema.h>
#include <fmt/core.h>

#include <algorithm>

#include "analyze/frontend/errors.hpp"

namespace drylaunch::analyze {
namespace {

// Of what a pointer points to, or of an array.
std::string spaceOf(clang::QualType type) {
  const clang::QualType target = type->isPointerType() ? type->getPointeeType() : type;
  return clang::Qualifiers::getAddrSpaceAsString(target.getAddressSpace());
}

// Fails if it names a space already, or shares its type with other variables.
std::optional<Edit> addingSpace(const Unit& unit, const clang::VarDecl& pointer,
                                const std::string& space) {
  const bool sharesType = std::ranges::any_of(unit.variables, [&](const auto* other) {
    return other != &pointer && other->getBeginLoc() == pointer.getBeginLoc();
  });
  const std::string written = unit.textOf({pointer.getBeginLoc(), pointer.getLocation()});
  if (sharesType || spaceOf(pointer.getType()) != "__private" ||
      written.find("private") != std::string::npos ||
      pointer.getType()->getAs<clang::TypedefType>() != nullptr) {
    return std::nullopt;
  }
  return unit.inserting(pointer.getBeginLoc(), space + " ");
}

Diagnosis explainKernelParameter(const Unit& unit, const Message& message) {
  Diagnosis diagnosis = errorAt(unit, message.location, "build/address-space",
                                "a kernel's pointer parameter needs an address space");
  diagnosis.finding.help = {
      "put `__global` before its type, as for every buffer; `__constant` and "
      "`__local` are the other choices"};
  const clang::FunctionDecl* kernel = unit.functionAt(message.location);
  if (kernel == nullptr) return diagnosis;
  diagnosis.finding.key = "address spaces of " + kernel->getNameAsString();
  for (const clang::ParmVarDecl* parameter : kernel->parameters()) {
    if (parameter->getLocation() != message.location) continue;
    diagnosis.finding.message =
        fmt::format("parameter `{}` of kernel `{}` has no address space",
                    parameter->getNameAsString(), kernel->getNameAsString());
  }
  std::vector<std::optional<Edit>> edits;
  for (const clang::ParmVarDecl* parameter : kernel->parameters()) {
    if (parameter->getType()->isPointerType() && spaceOf(parameter->getType()) == "__private") {
      edits.push_back(addingSpace(unit, *parameter, "__global"));
    }
  }
  diagnosis.fix = allOrNone(edits);
  return diagnosis;
}

void explainHelperParameter(const Unit& unit, const Conversion& conversion, Diagnosis& diagnosis) {
  const CallSite* call = callTaking(unit, conversion.value);
  if (call == nullptr || call->candidates.size() != 1) return;
  const clang::FunctionDecl& helper = *call->candidates[0];
  const std::size_t index = *argumentAt(unit, *call, conversion.value.getBegin());
  if (index >= helper.getNumParams() || !unit.isUsers(helper.getLocation())) return;
  const std::string space = spaceOf(conversion.from);
  const clang::ParmVarDecl& parameter = *helper.getParamDecl(index);
  Finding& finding = diagnosis.finding;
  finding.key = "address spaces of " + call->name;
  finding.message =
      fmt::format("`{}` points to `{}` memory, but parameter `{}` of `{}` takes `{}` memory",
                  unit.textOf(conversion.value), space, parameter.getNameAsString(), call->name,
                  spaceOf(conversion.to));
  finding.related = {{"the parameter is declared here", unit.locate(parameter.getLocation())}};
  const bool isAlwaysSo = std::ranges::all_of(unit.callsOf(helper), [&](const CallSite* other) {
    return index < other->arguments.size() &&
           spaceOf(other->arguments[index]->IgnoreImpCasts()->getType()) == space;
  });
  if (!isAlwaysSo) {
    finding.help = {fmt::format(
        "the calls of `{}` pass different spaces: write one version for each", call->name)};
    return;
  }
  finding.help = {
      fmt::format("declare `{}` as a `{}` pointer", parameter.getNameAsString(), space)};
  std::vector<std::optional<Edit>> edits;
  for (const clang::FunctionDecl* declaration : unit.declarationsOf(helper)) {
    edits.push_back(addingSpace(unit, *declaration->getParamDecl(index), space));
  }
  diagnosis.fix = allOrNone(edits);
}

}  // namespace

std::optional<Diagnosis> explainAddressSpace(const Unit& unit, const Message& message) {
  if (message.is(clang::diag::err_kernel_arg_address_space))
    return explainKernelParameter(unit, message);
  if (!message.is(clang::diag::err_typecheck_incompatible_address_space)) return std::nullopt;
  const std::optional<Conversion> conversion = conversionIn(message);
  if (!conversion) return std::nullopt;
  const std::string space = spaceOf(conversion->from);
  Diagnosis diagnosis =
      errorAt(unit, message.location, "build/address-space",
              fmt::format("a pointer to `{}` memory is used as one to `{}` memory", space,
                          spaceOf(conversion->to)));
  diagnosis.finding.help = {fmt::format("put `{}` before the type that it points to", space)};
  if (spaceOf(conversion->to) == "__private") {
    diagnosis.finding.details = {
        "a pointer that names no address space points to `__private` memory"};
  }
  if (conversion->isArgument) {
    explainHelperParameter(unit, *conversion, diagnosis);
  } else if (const auto variable =
                 std::ranges::find(unit.variables, message.location, &clang::VarDecl::getLocation);
             variable != unit.variables.end()) {
    diagnosis.fix = allOrNone({addingSpace(unit, **variable, space)});
  }
  return diagnosis;
}

}  // namespace drylaunch::analyze

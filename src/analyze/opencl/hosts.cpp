#include "analyze/opencl/hosts.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "analyze/opencl/host_rules.hpp"
#include "analyze/opencl/programs.hpp"

namespace drylaunch::analyze {

Diagnosis& opencl::addError(Found& found, const Event& call, std::string rule,
                            std::string message) {
  Finding& finding = found.emplace_back().finding;
  finding.rule = std::move(rule);
  finding.message = std::move(message);
  finding.location = call.span.location;
  finding.callChain = call.callChain;
  return found.back();
}

std::string opencl::nameOf(const Buffer& buffer) {
  return buffer.name.empty() ? "the buffer" : fmt::format("`{}`", buffer.name);
}

void checkOpenClHost(const Source& host, Reading& reading) {
  Analysis& analysis = reading.analysis;
  opencl::Found& found = analysis.diagnoses;
  for (const auto& trace : reading.traces) {
    opencl::HostCalls calls = opencl::collectCalls(*trace);
    for (opencl::Program& program : calls.programs) readProgram(host, calls, program, reading);
    checkSourceLengths(calls, found);
    checkBuildLog(calls, reading.traces, found);
    checkKernelNames(calls, found);
    checkArgumentIndices(calls, found);
    checkArgumentTypes(calls, found);
    checkArgumentsAreSet(calls, found);
    checkWorkSizes(calls, found);
    checkBufferSizes(calls, found);
    checkReleasedBuffers(calls, found);
  }
  // A helper, or a source, may be used more than once.
  std::set<std::string> seen;
  std::erase_if(found, [&](const Diagnosis& diagnosis) {
    return !seen.insert(identityOf(diagnosis.finding) + diagnosis.finding.message).second;
  });
  std::erase_if(analysis.files, [&](const std::string& file) { return !seen.insert(file).second; });
}

}  // namespace drylaunch::analyze

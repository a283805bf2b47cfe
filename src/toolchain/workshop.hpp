// What the compilers and the analyzer are run with.
#pragma once

#include <functional>
#include <string>

#include "toolchain/cache.hpp"
#include "toolchain/jobs.hpp"

namespace drylaunch::toolchain {

struct Workshop {
  Supervisor& supervisor;
  Jobs& jobs;
  const Cache& cache;
  fs::path scratch;                                  // receives the executable
  std::function<void(const std::string&)> announce;  // is told what takes time, outside the jobs
  unsigned folders = 0;

  [[nodiscard]] fs::path newFolder() {
    fs::path folder = scratch / ("step" + std::to_string(++folders));
    fs::create_directory(folder);
    return folder;
  }
};

}  // namespace drylaunch::toolchain

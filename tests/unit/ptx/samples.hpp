#pragma once

#include <gtest/gtest.h>

#include <fstream>
#include <sstream>
#include <string>

namespace drylaunch::ptx {

inline std::string readFile(const std::string& path) {
  std::ostringstream content;
  content << std::ifstream(path, std::ios::binary).rdbuf();
  EXPECT_FALSE(content.str().empty()) << path;
  return content.str();
}

// What nvcc made of tests/data/ptx/sample.cu.
inline std::string compiledSample(const std::string& name) {
  return readFile(COMPILED_SAMPLES "/" + name);
}

}  // namespace drylaunch::ptx

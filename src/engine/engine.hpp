// Executes launches on the CPU, with every check on.
#pragma once

#include <cstdint>
#include <memory>

#include "engine/launch.hpp"
#include "findings/channel.hpp"
#include "memory/address_space.hpp"

namespace drylaunch::engine {

class Engine {
 public:
  Engine(memory::AddressSpace& memory, const RunSettings& settings);
  ~Engine();

  // Returns when the launch has ended. The calling thread works on it too, so launches from several
  // threads all make progress.
  [[nodiscard]] LaunchResult run(const Launch& launch, LaunchHost& host);

  // The most that kernels may hold from malloc; 8 MiB at first.
  void setHeapLimit(std::uint64_t bytes);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace drylaunch::engine

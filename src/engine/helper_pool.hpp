// The threads that help with launches.
#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace drylaunch::engine {

// Threads start when they are first needed.
class HelperPool {
 public:
  struct Job {
    std::function<void()> run;
    unsigned helpers = 0;  // that are running it
  };

  explicit HelperPool(unsigned size) : size_(size) {}
  ~HelperPool();
  HelperPool(const HelperPool&) = delete;
  HelperPool& operator=(const HelperPool&) = delete;

  // Each helper that is free, or becomes so, runs the job once.
  void offer(Job& job);
  // Returns when no helper runs it or will.
  void withdraw(Job& job);

 private:
  void serve();

  unsigned size_;
  std::mutex mutex_;
  std::condition_variable offered_;
  std::condition_variable done_;
  std::deque<Job*> offers_;
  bool closing_ = false;
  std::vector<std::thread> threads_;
};

}  // namespace drylaunch::engine

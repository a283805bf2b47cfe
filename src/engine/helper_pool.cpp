#include "engine/helper_pool.hpp"

namespace drylaunch::engine {

HelperPool::~HelperPool() {
  {
    const std::scoped_lock lock(mutex_);
    closing_ = true;
  }
  offered_.notify_all();
  for (std::thread& thread : threads_) thread.join();
}

void HelperPool::offer(Job& job) {
  const std::scoped_lock lock(mutex_);
  while (threads_.size() < size_) threads_.emplace_back([this] { serve(); });
  offers_.insert(offers_.end(), size_, &job);
  offered_.notify_all();
}

void HelperPool::withdraw(Job& job) {
  std::unique_lock lock(mutex_);
  std::erase(offers_, &job);
  done_.wait(lock, [&] { return job.helpers == 0; });
}

void HelperPool::serve() {
  std::unique_lock lock(mutex_);
  while (true) {
    offered_.wait(lock, [&] { return closing_ || !offers_.empty(); });
    if (closing_) return;
    Job& job = *offers_.front();
    offers_.pop_front();
    ++job.helpers;
    lock.unlock();
    job.run();
    lock.lock();
    --job.helpers;
    done_.notify_all();
  }
}

}  // namespace drylaunch::engine

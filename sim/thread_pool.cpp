#include "sim/thread_pool.h"

#include <algorithm>

namespace tileproof::sim {

ThreadPool::ThreadPool(int threads) {
  for (int thread = 1; thread < threads; ++thread) {
    threads_.emplace_back([this, thread](const std::stop_token& stop) { serve(stop, thread); });
  }
}

void ThreadPool::for_each(std::size_t count, const Task& task) {
  std::unique_lock lock(mutex_);
  task_ = &task;
  count_ = count;
  next_ = 0;
  ++round_;
  lock.unlock();
  posted_.notify_all();
  take_items(0);
  lock.lock();
  finished_.wait(lock, [&] { return busy_ == 0; });
  task_ = nullptr;
}

void ThreadPool::serve(const std::stop_token& stop, int thread) {
  std::uint64_t served = 0;
  std::unique_lock lock(mutex_);
  while (posted_.wait(lock, stop, [&] { return task_ != nullptr && round_ != served; })) {
    served = round_;
    ++busy_;
    lock.unlock();
    take_items(thread);
    lock.lock();
    if (--busy_ == 0) finished_.notify_one();
  }
}

void ThreadPool::take_items(int thread) {
  const std::size_t batch = 1 + count_ / (32 * (threads_.size() + 1));
  for (std::size_t first = next_.fetch_add(batch); first < count_; first = next_.fetch_add(batch)) {
    for (std::size_t item = first; item < std::min(first + batch, count_); ++item) (*task_)(item, thread);
  }
}

}  // namespace tileproof::sim

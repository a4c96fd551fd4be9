#pragma once

#include <atomic>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace tileproof::sim {

/// The calling thread, which is number 0, and `threads - 1` more.
class ThreadPool {
 public:
  /// Must not throw.
  using Task = std::function<void(std::size_t item, int thread)>;

  explicit ThreadPool(int threads);

  /// Runs `task` on each item below `count`, and returns once all have finished. A thread takes items in batches
  /// of neighbours, which tend to share data.
  void for_each(std::size_t count, const Task& task);

 private:
  void serve(const std::stop_token& stop, int thread);
  void take_items(int thread);

  std::mutex mutex_;
  std::condition_variable_any posted_;
  std::condition_variable finished_;
  const Task* task_ = nullptr;  ///< Null between rounds, so that a thread that wakes late stays out.
  std::size_t count_ = 0;
  std::uint64_t round_ = 0;
  int busy_ = 0;
  std::atomic<std::size_t> next_ = 0;
  std::vector<std::jthread> threads_;  ///< Last, so that they stop before anything that they use is destroyed.
};

}  // namespace tileproof::sim

// Plain C++ on several threads. A task may not call the server or check_interrupts, or use a Sorter.
#pragma once

#include <algorithm>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <vector>

#include "base/function_ref.h"
#include "base/interrupt.h"
#include "base/thread.h"

namespace er {

// Tasks that begin on other threads at once, and that the main thread joins in with when it calls finish().
// One that may take more than milliseconds calls checkpoint() as it goes.
class Tasks {
 public:
  // `worker` is below `threads`, and no two running tasks have the same.
  using Task = FunctionRef<void(size_t index, size_t worker)>;

  // `task` must outlive this.
  Tasks(size_t threads, size_t count, Task task) : count_(count), task_(task), failures_(threads) {
    const size_t workers = std::min(threads, count);
    helpers_.reserve(workers);
    for (size_t worker = 1; worker < workers; ++worker) {
      std::jthread helper = try_to_start([this, worker] { help(worker); });
      if (helper.joinable()) helpers_.push_back(std::move(helper));
    }
  }
  Tasks(const Tasks&) = delete;
  Tasks& operator=(const Tasks&) = delete;
  ~Tasks() { abandoned_ = true; }

  // Throws if the work is no longer wanted.
  static void checkpoint() {
    const auto* helping = static_cast<const Tasks*>(pthread_getspecific(helping_key));
    if (helping == nullptr) return check_interrupts();
    if (helping->abandoned_.load(std::memory_order_relaxed)) throw Abandoned();
  }

  // Returns when all are done, or throws what one of them threw.
  void finish() {
    work(0);
    for (size_t left = helpers_.size(); left > 0;) {
      check_interrupts();
      std::unique_lock lock(mutex_);
      done_.wait_for(lock, std::chrono::milliseconds(10), [&] { return done_count_ == helpers_.size(); });
      left = helpers_.size() - done_count_;
    }
    helpers_.clear();
    for (const std::exception_ptr& failure : failures_) {
      if (failure) std::rethrow_exception(failure);
    }
  }

 private:
  struct Abandoned {};

  void work(size_t worker) {
    for (size_t index = next_++; index < count_; index = next_++) {
      checkpoint();
      task_(index, worker);
    }
  }

  void help(size_t worker) {
    try {
      // A thread that cannot be set up leaves the tasks to the others.
      if (prepare_to_throw() && pthread_setspecific(helping_key, this) == 0) work(worker);
    } catch (...) {
      failures_[worker] = std::current_exception();
      next_ = count_;
    }
    const std::lock_guard lock(mutex_);
    ++done_count_;
    done_.notify_one();
  }

  // The tasks that a thread helps with; null on the main thread. It is not a thread_local, because in a loaded
  // library that is allocated at its first use, and the C library ends the process if the allocation fails.
  static inline const pthread_key_t helping_key = [] {
    pthread_key_t key{};
    if (pthread_key_create(&key, nullptr) != 0) std::terminate();
    return key;
  }();

  size_t count_;
  Task task_;
  std::atomic<size_t> next_ = 0;
  std::atomic<bool> abandoned_ = false;
  std::mutex mutex_;
  std::condition_variable done_;
  size_t done_count_ = 0;
  std::vector<std::exception_ptr> failures_;
  std::vector<std::jthread> helpers_;  // last, so that they are joined before the rest is gone
};

inline void parallel_for(size_t threads, size_t count, Tasks::Task task) { Tasks(threads, count, task).finish(); }

// Calls `visit` with each number below `count`, for work too small to be a task of its own.
template <typename Visit>
void parallel_each(size_t threads, size_t count, Visit visit) {
  constexpr size_t per_task = 256;
  parallel_for(threads, (count + per_task - 1) / per_task, [&](size_t task, size_t /*worker*/) {
    for (size_t i = task * per_task; i < std::min(count, (task + 1) * per_task); ++i) {
      Tasks::checkpoint();
      visit(i);
    }
  });
}

// A thread's own value, on cache lines that no other thread writes.
template <typename T>
struct alignas(64) Unshared : T {};

}  // namespace er

#pragma once

#include <span>
#include <string>
#include <vector>

#include "run/reapply/pass.h"

struct BackgroundWorkerHandle;
struct dsm_segment;

namespace er::run {

struct ReapplyPace {
  size_t block_size;       // items that one process takes at a time
  size_t commit_interval;  // at most a block
};

// Shares the items of a pass between this session and background workers. A worker that cannot start, or fails, just
// leaves its items undone: the session then does them itself, and so meets any error first hand.
class ReapplyWorkers : boost::noncopyable {
 public:
  // `worker_count` does not count this session.
  ReapplyWorkers(const std::string& entity, const ReapplyPass& pass, std::span<const int64_t> items, ReapplyPace pace,
                 size_t worker_count);
  ~ReapplyWorkers();

  // Takes blocks until none is left, then waits for the workers. `slice` must end the transaction if there are any.
  // It is told how many items all have done.
  void work(FunctionRef<void(std::span<const int64_t>, uint64_t)> slice);

  // Ends the workers, without waiting for them.
  void stop();

  struct Shared;

 private:
  dsm_segment* segment_ = nullptr;
  std::vector<int64_t> private_memory_;  // stands in for the segment where there are no workers
  Shared* shared_;
  std::vector<BackgroundWorkerHandle*> workers_;
};

}  // namespace er::run

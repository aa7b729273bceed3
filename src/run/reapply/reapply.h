#pragma once

#include <optional>
#include <string>
#include <vector>

#include "run/batch.h"
#include "run/entity_lock.h"
#include "run/reapply/workers.h"
#include "run/session.h"

namespace er::run {

struct ReapplyOptions {
  std::optional<std::vector<std::string>> suites;  // by default, all
  ReapplyPace pace;
  std::optional<size_t> workers;  // with this session
  std::optional<std::string> on_behalf_of;
  Locking locking;
  bool commits;
};

// One batch of one entity, spread over many transactions. It takes up an unfinished one where that stopped.
class Reapply {
 public:
  Reapply(std::string entity, const ReapplyOptions& options) : entity_(std::move(entity)), options_(options) {}

  // Returns a line of counts.
  std::string run();

 private:
  void begin(catalog::Entity& entity);
  void plan(Batch& batch);
  void carry_out(ReapplyPass::Task task, const std::string& dataset,
                 FunctionRef<std::vector<int64_t>(catalog::Entity&)> list_items);
  size_t workers_for(size_t item_count) const;
  std::string finish(catalog::Entity& entity) const;
  void commit_work() const;

  std::string entity_;
  const ReapplyOptions& options_;
  std::optional<LastingLock> lock_;
  std::optional<store::Progress> progress_;
  int64_t batch_id_ = 0;
  int64_t as_of_ = 0;
  bool was_resumed_ = false;
  std::vector<std::pair<std::string, store::RecordNo>> datasets_;  // each with its last record
};

}  // namespace er::run

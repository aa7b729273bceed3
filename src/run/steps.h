#pragma once

#include <memory>
#include <string>
#include <vector>

#include "run/staging/stage_step.h"
#include "store/scope.h"

namespace er::run {

class Merger;

// The steps of a batch. Each takes up the work that is waiting for it, from this batch or an earlier one.
class Steps {
 public:
  explicit Steps(store::Batch& batch);

  void stage(const StageOptions& options);
  void merge(const std::vector<std::string>& skip_guard, bool rebuild);
  void survive(bool rebuild);

  // For a steward's call: these do what follows from it, and leave new rules and staged records to the next run.
  // If those are waiting, so do these records, and the result is false.
  bool merge_again(std::vector<store::RecordNo> records);
  void publish_waiting();

  // For a dry run: evaluates everything again, in each step that has no work waiting.
  void repeat_finished_steps();

  bool has_void_key_index();

  // Makes the next run match everything again.
  void forget_merge();

  // Stores the work that is left.
  void finish();

  int64_t raised_requests() const { return raised_requests_; }

 private:
  // Whether the IDs, or the published rows, reflect today's rules and all the records.
  bool is_merged_under(const std::string& stamp) const;
  bool is_published() const;

  void merge_changed(Merger& merger, bool everything, bool rules_changed, store::Step& step);

  store::Batch& batch_;
  store::Applied applied_;
  store::Backlog backlog_;
  std::unique_ptr<store::Scope> scope_;  // the merge's, which holds most of what there is to publish
  int64_t raised_requests_ = 0;
};

}  // namespace er::run

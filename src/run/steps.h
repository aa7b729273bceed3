#pragma once

#include <memory>
#include <string>
#include <vector>

#include "run/batch.h"
#include "run/staging/staging.h"
#include "store/scope.h"

namespace er::match {
class FuzzyRule;
}

namespace er::run {

class Merger;
class Publishing;

// The steps of a batch. Each takes up the work that is waiting for it, from this batch or an earlier one.
class Steps {
 public:
  explicit Steps(Batch& batch);

  void stage(const StageOptions& options);
  void merge(const std::vector<std::string>& skip_guard, bool rebuild);
  void survive(bool rebuild);

  // These two are for a steward's call. They do what follows from it, and leave new rules and staged records to the
  // next run. If any of those are waiting, the records must wait too, and merge_again returns false.
  bool merge_again(std::vector<store::RecordNo> records);
  void publish_waiting(std::vector<GlobalId> more_ids = {});

  void publish_later(std::vector<GlobalId> ids);

  // Makes the next run match everything again.
  void forget_merge();

  // Stores the work that is left.
  void finish();

  int64_t raised_requests() const { return raised_requests_; }

 private:
  void remove_stray_members();
  void store_given_pairs(const catalog::MatchRule& rule, bool skips_guard);
  void merge_changed(Merger& merger, bool everything, bool rules_changed, LoggedStep& step);
  void publish(Publishing& publishing, bool everything);

  Batch& batch_;
  const store::View& view_;
  store::Applied applied_;
  store::Backlog backlog_;
  bool has_earlier_changes_;             // earlier batches have left records to match
  std::unique_ptr<store::Scope> scope_;  // the merge's, which holds most of what there is to publish
  int64_t raised_requests_ = 0;
};

// Trains the rule as a logged step, and stores its model. Returns the number of records that it learned from.
size_t train(Batch& batch, match::FuzzyRule& rule);

// For er.verify: matches and publishes everything again, in each step that has no work waiting.
void repeat_finished_steps(const store::View& view, store::Output& output);

bool has_void_key_index(const store::View& view);

}  // namespace er::run

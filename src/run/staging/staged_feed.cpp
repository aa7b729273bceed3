#include "run/staging/staged_feed.h"

#include "stage/load.h"

namespace er::run {

StagedFeed::StagedFeed(store::Batch& batch, const FeedPlan& plan, store::Records& records, const quality::Rules& rules,
                       bool validates, CacheOpener open_cache)
    : batch_(batch),
      plan_(plan),
      step_(batch.add_step("stage", plan.feed.source, plan.feed.dataset->name)),
      rules_(quality::CompiledRules::of(validates ? rules : rules.cleansers(), quality::Phase::source,
                                        *plan.feed.dataset)) {
  const stage::Feed& feed = plan.feed;
  step_.skipped = plan.skipped;
  if (plan.skipped == source_is_disabled && !feed.dataset->is_child()) {
    batch.remarks.push_back(concat(feed.description(), " is disabled"));
  }
  if (plan.stamp.has_checks() || !validates)
    validation_step_ = &batch.add_step("validate", feed.source, feed.dataset->name);

  const store::StepTimer timer(step_);
  batch.progress.begin(concat("read ", feed.source));
  cache_ = open_cache();
  store::RowRules* timed_rules = rules_ ? this : nullptr;
  rows_ = std::make_unique<stage::FeedRows>(batch, records, feed, plan.query ? &*plan.query : nullptr, timed_rules,
                                            cache_.get());
  step_.counts.read = rows_->source_counts().rows;
}

void StagedFeed::apply(std::span<store::CheckedRow* const> rows) {
  const store::StepTimer timer(rule_time_);
  rules_->apply(rows);
}

void StagedFeed::write(const Consolidation* consolidation) {
  const store::Dataset& dataset = *plan_.feed.dataset;
  const bool has_relations =
      consolidation != nullptr && (dataset.is_child() || !consolidation->relations().references().empty());
  store::Counts checked;
  const auto check = [&](const store::Versions& versions) {
    if (has_relations) consolidation->relations().check(dataset, versions);
    const store::CheckedRow* row = versions.incoming != nullptr ? versions.incoming : versions.rechecked;
    checked.read += row != nullptr ? 1 : 0;
    checked.rejected += row != nullptr && row->is_rejected() ? 1 : 0;
  };
  rule_time_ = {};  // a preview's time belongs to the step that consolidates
  {
    const store::StepTimer timer(step_);
    if (has_relations && dataset.is_child()) consolidation->follow_parents(*rows_);
    stage::load(batch_, *rows_, check, plan_.is_guarded, step_);
  }

  if (validation_step_ == nullptr) return;
  if (consolidation == nullptr) {
    validation_step_->skipped = validation_is_off;
  } else if (checked.read == 0) {
    validation_step_->skipped = plan_.query && step_.counts.read == 0 ? "the dataset is empty" : "no row changed";
  } else {
    validation_step_->counts = checked;
    validation_step_->elapsed = rule_time_.elapsed;
    step_.elapsed -= rule_time_.elapsed;
  }
}

}  // namespace er::run

#include "run/staging/staging.h"

#include "pg/snapshot.h"
#include "quality/compiled_rules.h"
#include "run/hooks.h"
#include "stage/feed_set.h"
#include "stage/renamed_labels.h"
#include "stage/restager.h"

namespace er::run {
namespace {

using catalog::Feed;
using stage::FeedSet;
using stage::FeedStamp;

constexpr const char* validation_is_off = "validation is off";
constexpr const char* source_is_disabled = "the source is disabled";

std::string reason_to_skip(const store::View& view, const Feed& feed, const StageOptions& options) {
  if (options.sources && options.sources->empty()) return "no source is read";
  if (!view.config.source(feed.source).is_enabled) return source_is_disabled;
  if (options.sources && std::ranges::count(*options.sources, feed.source) == 0) return "the source was not asked for";
  return {};
}

void call_feed_hooks(Batch& batch, const StageOptions& options, const std::string& point) {
  for (const Feed& feed : batch.view.config.feeds) {
    if (reason_to_skip(batch.view, feed, options).empty()) call_hooks(batch, point, feed.source, feed.relation);
  }
}

store::ChangedRecords retire_dropped_feeds(Batch& batch, store::Applied& applied) {
  constexpr std::string_view prefix = FeedStamp::subject_prefix;
  const catalog::Configuration& config = batch.view.config;
  std::vector<std::string> dropped;
  for (const auto& [subject, stamp] : applied.stamps()) {
    if (subject.starts_with(prefix) && std::ranges::count(config.feeds, subject, FeedStamp::subject_of) == 0)
      dropped.push_back(subject);
  }
  store::ChangedRecords changed;
  for (const std::string& subject : dropped) {
    const size_t slash = subject.find('/', prefix.size());
    for (const catalog::Dataset& dataset : config.datasets) {
      if (dataset.name != subject.substr(prefix.size(), slash - prefix.size())) continue;
      const TimedStep step(batch.add_step("stage", subject.substr(slash + 1), dataset.name));
      stage::FeedChanges retired = stage::retire_feed(batch.view, batch.writer, step->source, dataset);
      step->counts = retired.counts;
      changed += std::move(retired.records);
    }
    applied.set(batch.writer, subject, {});
  }
  // Other records may refer to the ones that have gone.
  if (dropped.empty() || config.references.empty()) return changed;
  for (const Feed& feed : config.feeds) applied.set(batch.writer, FeedStamp::subject_of(feed), "outdated");
  return changed;
}

// One feed's rows of batch_steps.
struct FeedSteps {
  const Feed& feed;
  LoggedStep& stage;
  LoggedStep* validate;  // null if it has no checks
};

std::vector<FeedSteps> add_steps(Batch& batch, const FeedSet& feeds, const StageOptions& options) {
  if (!options.validates && !batch.view.config.references.empty())
    batch.add_step("consolidate").skipped = validation_is_off;
  std::vector<FeedSteps> all;
  for (const Feed& feed : batch.view.config.feeds) {
    FeedSteps& steps =
        all.emplace_back(FeedSteps{feed, batch.add_step("stage", feed.source, feed.dataset->name), nullptr});
    steps.stage.skipped = reason_to_skip(batch.view, feed, options);
    if (steps.stage.skipped == source_is_disabled && !feed.dataset->is_child())
      batch.remarks.push_back(concat(feed.description(), " is disabled"));
    if (!options.validates) {
      batch.add_step("validate", feed.source, feed.dataset->name).skipped = validation_is_off;
    } else if (feeds.stamp_of(feed).has_checks()) {
      steps.validate = &batch.add_step("validate", feed.source, feed.dataset->name);
    }
  }
  return all;
}

void log_load(const FeedSteps& steps, const stage::Loaded& loaded) {
  steps.stage.counts = loaded.counts;
  if (steps.validate == nullptr) return;
  if (loaded.checked.read == 0) {
    const bool is_empty = steps.stage.skipped.empty() && loaded.counts.read == 0;
    steps.validate->skipped = is_empty ? "the dataset is empty" : "no row changed";
    return;
  }
  steps.validate->counts = loaded.checked;
  steps.validate->elapsed = loaded.rule_time;
  steps.stage.elapsed -= loaded.rule_time;
}

store::ChangedRecords load_feeds(Batch& batch, store::Applied& applied, FeedSet& feeds, const StageOptions& options) {
  const std::vector<FeedSteps> all = add_steps(batch, feeds, options);
  if (feeds.needs_consolidation()) {
    for (const FeedSteps& steps : all) {
      const TimedStep timer(steps.stage);
      feeds.rows_of(steps.feed);
    }
    const TimedStep step(batch.add_step("consolidate"));
    step->counts.read =
        feeds.consolidate(feeds.references().take_changes(applied, batch.writer, quality::Target::Change::loss));
  }

  store::ChangedRecords changed;
  std::optional<store::Edits> records;  // a dataset's feeds share them, so that a first load builds the indexes last
  for (size_t i = 0; i < all.size(); ++i) {
    const Feed& feed = all[i].feed;
    const TimedStep timer(all[i].stage);
    if (!records) records.emplace(feeds.records_of(*feed.dataset), batch.writer);
    stage::Loaded loaded =
        feeds.load(feed, *records, batch.writer, std::ranges::count(options.skip_guard, feed.source) == 0);
    log_load(all[i], loaded);
    batch.bad_value_count += loaded.bad_value_count;
    changed += std::move(loaded.records);
    if (i + 1 < all.size() && all[i + 1].feed.dataset == feed.dataset) continue;
    records->finish();
    records.reset();
  }

  for (const Feed& feed : batch.view.config.feeds) {
    const FeedStamp& stamp = feeds.stamp_of(feed);
    options.validates ? stamp.save(applied, batch.writer)
                      : stamp.save_unvalidated(applied, batch.writer, batch.writer.has_changed_data);
  }
  return changed;
}

}  // namespace

store::ChangedRecords stage(Batch& batch, store::Applied& applied, const StageOptions& options) {
  const store::View& view = batch.view;
  const quality::Rules rules = quality::Rules::configured(view.config);
  call_feed_hooks(batch, options, "post_landing");
  const stage::LockedSources sources(view,
                                     [&](const Feed& feed) { return reason_to_skip(view, feed, options).empty(); });
  for (const std::string& query : options.later_inputs) pg::lock_inputs(query);
  pg::ReadSnapshot::renew();

  if (sources.has_numeric_keys()) applied.set(batch.writer, store::KeySpelling::subject, "loaded");
  stage::follow_renamed_labels(view, applied, batch.writer);
  store::ChangedRecords changed = retire_dropped_feeds(batch, applied);
  {  // A hook may want the tables that the feeds hold open.
    using enum FeedSet::Purpose;
    FeedSet feeds(view, applied, rules, sources, options.rebuild ? rebuild : load, options.validates);
    changed += load_feeds(batch, applied, feeds, options);
  }
  rules.put_into_effect(view, batch.writer, quality::Phase::source);
  call_feed_hooks(batch, options, "post_stage");
  return changed;
}

store::ChangedRecords consolidate_stored_rows(Batch& batch, store::Applied& applied, const quality::Rules& rules) {
  const stage::LockedSources none;
  FeedSet feeds(batch.view, applied, rules, none, FeedSet::Purpose::reapply, true);
  return load_feeds(batch, applied, feeds,
                    {.sources = std::vector<std::string>(), .skip_guard = batch.view.config.source_names()});
}

void repeat_row_rules(const store::View& view, store::Output& output) {
  const quality::Rules rules = quality::Rules::in_effect(view.config);
  const store::Applied applied(view);
  const auto is_outdated = [&](const Feed& feed) { return FeedStamp(view, feed, rules).outdates(applied, true); };
  if (std::ranges::any_of(view.config.feeds, is_outdated)) return;
  for (const catalog::Dataset& dataset : view.config.datasets) {
    const auto compiled = quality::CompiledRules::of(rules, quality::Phase::source, dataset);
    if (!compiled) continue;
    store::Records records(view, dataset);
    stage::restage(records, output, compiled.get(), 1, records.last_number());
  }
}

}  // namespace er::run

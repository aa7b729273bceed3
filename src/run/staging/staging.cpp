#include "run/staging/staging.h"

#include "pg/snapshot.h"
#include "run/hooks.h"
#include "run/staging/stage_step.h"
#include "run/staging/staged_feed.h"
#include "stage/load.h"

namespace er::run {
namespace {

using stage::Feed;
using FeedPlans = std::vector<FeedPlan>;

std::string reason_to_skip(const store::Entity& entity, const Feed& feed, const StageOptions& options) {
  if (options.sources && options.sources->empty()) return "no source is read";
  if (!entity.config("er_sources", "source_name", feed.source).at(0).flag("enabled")) return source_is_disabled;
  if (options.sources && std::ranges::count(*options.sources, feed.source) == 0) return "the source was not asked for";
  return {};
}

FeedPlans plan_feeds(const store::Entity& entity, const quality::Rules& rules, const StageOptions& options) {
  FeedPlans plans;
  for (const Feed& feed : Feed::all_of(entity)) {
    plans.push_back({.feed = feed,
                     .stamp = FeedStamp(entity, feed, rules),
                     .skipped = reason_to_skip(entity, feed, options),
                     .is_guarded = std::ranges::count(options.skip_guard, feed.source) == 0});
  }
  return plans;
}

void call_feed_hooks(store::Batch& batch, const FeedPlans& plans, const std::string& point) {
  for (const FeedPlan& plan : plans) {
    if (plan.skipped.empty()) call_hooks(batch, point, plan.feed.source, plan.feed.config.text("relation"));
  }
}

// Gives the plans their queries. All sources are locked before the first is read, as TRUNCATE would show through the
// snapshot.
void lock_sources(store::Batch& batch, FeedPlans& plans) {
  for (FeedPlan& plan : plans) {
    if (!plan.skipped.empty()) continue;
    batch.progress.begin(concat("lock ", plan.feed.source));
    pg::lock_inputs(plan.query.emplace(plan.feed).sql);
  }
}

void retire_dropped_feeds(store::Batch& batch, store::Applied& applied, const FeedPlans& plans) {
  constexpr std::string_view prefix = FeedStamp::subject_prefix;
  const auto subject_of = [](const FeedPlan& plan) { return FeedStamp::subject_of(plan.feed); };
  std::vector<std::string> dropped;
  for (const auto& [subject, stamp] : applied.stamps()) {
    if (subject.starts_with(prefix) && std::ranges::count(plans, subject, subject_of) == 0) dropped.push_back(subject);
  }
  for (const std::string& subject : dropped) {
    const size_t slash = subject.find('/', prefix.size());
    for (const store::Dataset& dataset : batch.entity.datasets()) {
      if (dataset.name != subject.substr(prefix.size(), slash - prefix.size())) continue;
      stage::retire_feed(batch, subject.substr(slash + 1), dataset);
    }
    applied.set(subject, {});
  }
  // Other records may refer to the ones that have gone.
  if (dropped.empty() || batch.entity.config("er_references").empty()) return;
  for (const FeedPlan& plan : plans) applied.set(subject_of(plan), "outdated");
}

// Adds the stored rows that a load or a preparation must look at again. `relations` is null without validation.
void add_stored_rows(StagedFeed& staged, const FeedPlan& plan, const FeedPlans& plans, const store::Applied& applied,
                     const StageOptions& options, quality::Relations* relations) {
  const store::StepTimer timer(staged.step());
  stage::Rechecks& rechecks = staged.rows().rechecks();
  const bool is_outdated = plan.stamp.outdates(applied, options.validates);
  if (relations == nullptr) {
    if (is_outdated || options.rebuild) rechecks.add_only_active_records();
    return;
  }
  // New rules may let a parent back in though its source is not read, and any source may bring a record that is
  // referred to. Either can mend a rejected row.
  const auto may_return_parents = [&](const FeedPlan& other) {
    return other.feed.source == plan.feed.source && !other.feed.dataset->is_child() &&
           other.stamp.outdates(applied, true);
  };
  const bool others_may_mend = relations->needs_own_preview() ||
                               (plan.feed.dataset->is_child() && std::ranges::any_of(plans, may_return_parents));
  if (plan.query || is_outdated || others_may_mend) rechecks.add_all_rejects();
  if (is_outdated || options.rebuild) return rechecks.add_all_records();
  const store::RecordLayout layout(*plan.feed.dataset);
  rechecks.add_records_with_rejects([&](pg::RowView record) { return others_may_mend || !layout.is_active(record); });
  rechecks.add_records_whose_violations_may_mend();
}

// The feeds of a batch. Each is read when it is first needed, so that few are in memory at a time.
class StagedFeeds {
 public:
  using Reader = std::function<std::unique_ptr<StagedFeed>(const FeedPlan&, store::Records&)>;

  StagedFeeds(store::Batch& batch, const FeedPlans& plans, Reader read)
      : batch_(batch), plans_(plans), read_(std::move(read)), feeds_(plans.size()) {}

  StagedFeed& at(size_t i) {
    const store::Dataset& dataset = *plans_[i].feed.dataset;
    if (!feeds_[i]) feeds_[i] = read_(plans_[i], records_.try_emplace(&dataset, batch_, dataset).first->second);
    return *feeds_[i];
  }

  std::vector<stage::FeedRows*> all_rows() {
    std::vector<stage::FeedRows*> rows;
    for (size_t i = 0; i < plans_.size(); ++i) rows.push_back(&at(i).rows());
    return rows;
  }

  // `consolidation` is null if the batch does not validate.
  void write(store::Applied& applied, const Consolidation* consolidation) &&;

 private:
  store::Batch& batch_;
  const FeedPlans& plans_;
  Reader read_;
  std::map<const store::Dataset*, store::Records> records_;
  std::vector<std::unique_ptr<StagedFeed>> feeds_;
};

void StagedFeeds::write(store::Applied& applied, const Consolidation* consolidation) && {
  if (!batch_.entity.config("er_references").empty()) {
    if (consolidation != nullptr) consolidation->follow_references(applied, all_rows());
    if (consolidation == nullptr) batch_.add_step("consolidate").skipped = validation_is_off;
  }
  quality::Relations* relations = consolidation != nullptr ? &consolidation->relations() : nullptr;
  for (size_t i = 0; i < plans_.size(); ++i) {
    at(i).write(consolidation);
    const store::StepTimer timer(at(i).step());
    feeds_[i].reset();
    const store::Dataset& dataset = *plans_[i].feed.dataset;
    const bool is_last = i + 1 == plans_.size();
    if (!is_last && plans_[i + 1].feed.dataset == &dataset) continue;
    if (relations != nullptr) relations->forecast().close_records();
    records_.at(&dataset).sync();
    // Without a preview, child rows go by what has just been written.
    if (relations != nullptr && !dataset.is_child() && !is_last && !relations->needs_preview(dataset)) {
      relations->forecast().add_stored_rejects({});
      relations->forecast().settle(false);
    }
  }
}

std::unique_ptr<stage::FingerprintCache> no_cache() { return nullptr; }

void load_sources(store::Batch& batch, store::Applied& applied, const quality::Rules& rules, const FeedPlans& plans,
                  const StageOptions& options) {
  std::optional<quality::Relations> relations;
  std::optional<Consolidation> consolidation;
  if (options.validates)
    consolidation.emplace(batch, relations.emplace(batch, false), Consolidation::StoredRows::checked);
  StagedFeeds(batch, plans, [&](const FeedPlan& plan, store::Records& records) {
    const Feed& feed = plan.feed;
    const bool is_outdated = plan.stamp.outdates(applied, options.validates);
    auto staged = std::make_unique<StagedFeed>(batch, plan, records, rules, options.validates, [&] {
      if (plan.query && feed.is_full) {
        auto cache =
            stage::open_fingerprints(batch.entity, records, feed, *plan.query, plan.stamp.text(), !is_outdated);
        if (options.rebuild) cache->hide_fingerprints();
        return cache;
      }
      if (is_outdated) stage::FingerprintLog(batch.entity, feed.source, feed.dataset->name).restart();
      return no_cache();
    });
    add_stored_rows(*staged, plan, plans, applied, options, relations ? &*relations : nullptr);
    return staged;
  }).write(applied, consolidation ? &*consolidation : nullptr);
}

}  // namespace

void stage(store::Batch& batch, store::Applied& applied, const StageOptions& options) {
  const quality::Rules rules = quality::Rules::configured(batch.entity);
  FeedPlans plans = plan_feeds(batch.entity, rules, options);
  call_feed_hooks(batch, plans, "post_landing");
  lock_sources(batch, plans);
  for (const std::string& query : options.later_inputs) pg::lock_inputs(query);
  pg::ReadSnapshot::renew();
  retire_dropped_feeds(batch, applied, plans);
  load_sources(batch, applied, rules, plans, options);
  for (const FeedPlan& plan : plans) {
    options.validates ? plan.stamp.save(applied) : plan.stamp.save_unvalidated(applied, batch.changed_data);
  }
  rules.put_into_effect(batch, quality::Phase::source);
  call_feed_hooks(batch, plans, "post_stage");
}

void consolidate_stored_rows(store::Batch& batch, store::Applied& applied, const quality::Rules& rules) {
  FeedPlans plans = plan_feeds(batch.entity, rules, {.sources = std::vector<std::string>(), .skip_guard = {}});
  for (FeedPlan& plan : plans) plan.is_guarded = false;
  quality::Relations relations(batch, false);
  const Consolidation consolidation(batch, relations, Consolidation::StoredRows::unchecked);
  StagedFeeds(batch, plans, [&](const FeedPlan& plan, store::Records& records) {
    auto staged = std::make_unique<StagedFeed>(batch, plan, records, rules, true, [] { return no_cache(); });
    stage::Rechecks& rechecks = staged->rows().rechecks();
    rechecks.add_all_rejects();
    rechecks.add_records_with_rejects([](pg::RowView) { return true; });
    rechecks.add_records_whose_violations_may_mend();
    return staged;
  }).write(applied, &consolidation);
  for (const FeedPlan& plan : plans) plan.stamp.save(applied);
  rules.put_into_effect(batch, quality::Phase::source);
}

void prepare_source(store::Batch& batch, const std::string& source, bool validates, PreparedRowVisitor visit) {
  store::Applied applied(batch);
  const quality::Rules rules = quality::Rules::configured(batch.entity);
  const StageOptions options{.sources = std::vector{source}, .skip_guard = {}, .validates = validates};
  FeedPlans plans = plan_feeds(batch.entity, rules, options);
  for (FeedPlan& plan : plans) {
    if (plan.feed.source == source) plan.skipped.clear();
  }
  lock_sources(batch, plans);
  const auto snapshot = pg::ReadSnapshot::fresh();
  std::optional<quality::Relations> relations;
  if (validates) relations.emplace(batch, true);
  StagedFeeds feeds(batch, plans, [&](const FeedPlan& plan, store::Records& records) {
    auto staged = std::make_unique<StagedFeed>(batch, plan, records, rules, validates, [] { return no_cache(); });
    add_stored_rows(*staged, plan, plans, applied, options, relations ? &*relations : nullptr);
    return staged;
  });
  if (relations)
    Consolidation(batch, *relations, Consolidation::StoredRows::checked).follow_references(applied, feeds.all_rows());
  for (size_t i = 0; i < plans.size(); ++i) {
    if (!plans[i].query) continue;
    const store::Dataset& dataset = *plans[i].feed.dataset;
    stage::FeedRows& rows = feeds.at(i).rows();
    const auto check_relations = [&](const store::Versions& versions) {
      if (relations) relations->check(dataset, versions);
    };
    rows.show(check_relations, [&](const stage::Arrival& row) { visit(dataset, row, rows.converter()); });
  }
}

}  // namespace er::run

#include "run/steps.h"

#include "base/vectors.h"
#include "match/fuzzy/stored_model.h"
#include "match/stored_pairs.h"
#include "run/hooks.h"
#include "run/merger.h"
#include "run/publishing.h"
#include "run/verify/mending.h"
#include "survive/publish/publisher.h"

namespace er::run {
namespace {

constexpr const char* merge_subject = "merge";

std::string survive_stamp(const store::Entity& entity) {
  return Publishing::stamp(entity, quality::Rules::configured(entity));
}

void drop_pairs_of_other_rules(store::Batch& batch, const match::Matcher& matcher) {
  match::StoredPairs pairs(batch);
  pairs.scan([&](const pg::StoredRow& pair) {
    if (std::ranges::count(matcher.rules(), pair.text(match::StoredPairs::rule), &match::LinkRule::name) == 0)
      pairs.remove(pair);
  });
  pairs.sync();
}

}  // namespace

Steps::Steps(store::Batch& batch) : batch_(batch), applied_(batch), backlog_(batch) {}

void Steps::stage(const StageOptions& options) { run::stage(batch_, applied_, options); }

bool Steps::is_merged_under(const std::string& stamp) const {
  return applied_.stamp_of(merge_subject) == stamp && !backlog_.had_records_to_match();
}

bool Steps::is_published() const {
  const store::Work& work = batch_.work;
  return applied_.stamp_of(Publishing::subject) == survive_stamp(batch_.entity) && work.to_match.empty() &&
         work.to_publish.empty() && work.ids_to_publish.empty();
}

void Steps::merge(const std::vector<std::string>& skip_guard, bool rebuild) {
  if (rebuild) remove_stray_members(batch_);
  {
    scope_ = std::make_unique<store::Scope>(batch_);
    Merger merger(batch_, *scope_);
    merger.matcher().refresh(*scope_, skip_guard);
    store::Step& step = batch_.add_step("merge");
    const store::StepTimer timer(step);
    const std::string stamp = merger.stamp();
    const bool rules_changed = applied_.stamp_of(merge_subject) != stamp;
    if (rules_changed) {
      drop_pairs_of_other_rules(batch_, merger.matcher());
      match::StoredModel::drop_unused(batch_);
    }
    if (rules_changed || rebuild || !batch_.work.to_match.empty()) {
      merge_changed(merger, rules_changed || rebuild, rules_changed, step);
      applied_.set(merge_subject, stamp);
    } else {
      step.skipped = "no record changed";
    }
  }
  if (has_hooks(batch_.entity, "post_merge")) scope_.reset();  // a hook may want the tables that it holds open
  call_hooks(batch_, "post_merge");
}

bool Steps::merge_again(std::vector<store::RecordNo> records) {
  scope_ = std::make_unique<store::Scope>(batch_);
  Merger merger(batch_, *scope_);
  batch_.work.to_match.insert(batch_.work.to_match.end(), records.begin(), records.end());
  if (!is_merged_under(merger.stamp())) return false;
  store::Step& step = batch_.add_step("merge");
  const store::StepTimer timer(step);
  merge_changed(merger, false, false, step);
  return true;
}

bool Steps::has_void_key_index() {
  store::Scope scope(batch_);
  Merger merger(batch_, scope);
  return is_merged_under(merger.stamp()) && match::KeyIndex(batch_, merger.matcher().stamp()).is_void();
}

void Steps::repeat_finished_steps() {
  survive::DueTimes(batch_).append_due(batch_.as_of, batch_.work.ids_to_publish);
  Publishing publishing(batch_, quality::Rules::configured(batch_.entity));
  publishing.follow_references(applied_, false);
  const bool was_published = is_published();
  {
    scope_ = std::make_unique<store::Scope>(batch_);
    Merger merger(batch_, *scope_);
    if (is_merged_under(merger.stamp())) merge_changed(merger, true, false, batch_.add_step("merge"));
  }
  if (was_published) publishing.publish(std::move(scope_), true);
}

void Steps::merge_changed(Merger& merger, bool everything, bool rules_changed, store::Step& step) {
  // Every record would get a new ID.
  if (scope_->xref().first(store::Xref::by_key, {}) == nullptr && batch_.work.ids_to_publish.empty() &&
      store::VersionedTable(batch_, "golden").first(0, {}) != nullptr && !batch_.dry_run)
    throw catalog::damage("xref is empty, but golden is not");
  std::vector<store::RecordNo> changed = std::exchange(batch_.work.to_match, {});
  sort_and_drop_repeats(changed);
  const std::vector<Node> clusters = merger.cluster({.records = changed,
                                                     .began_earlier = backlog_.had_records_to_match(),
                                                     .need_everything = everything,
                                                     .outdate_index = rules_changed || !changed.empty()});
  // A record that gets its first ID is published for that, and in a first load that is all of them.
  if (scope_->xref().is_unfilled()) changed = std::vector<store::RecordNo>();
  step.counts = merger.assign_ids(clusters);
  raised_requests_ += merger.raised_requests();

  for (const store::RecordNo record : changed) {
    const Node node = scope_->node_of(record);
    if (node != no_node && scope_->ids()[node] > no_id) batch_.work.ids_to_publish.push_back(scope_->ids()[node]);
  }
}

void Steps::survive(bool rebuild) {
  const std::string stamp = survive_stamp(batch_.entity);
  if (rebuild) std::ranges::copy(stray_ids(batch_.entity), std::back_inserter(batch_.work.ids_to_publish));
  survive::DueTimes(batch_).append_due(batch_.as_of, batch_.work.ids_to_publish);
  const quality::Rules rules = quality::Rules::configured(batch_.entity);
  {
    Publishing publishing(batch_, rules);
    const bool everything = rebuild || applied_.stamp_of(Publishing::subject) != stamp;
    publishing.follow_references(applied_, everything);
    publishing.publish(std::move(scope_), everything);
  }
  rules.put_into_effect(batch_, quality::Phase::golden);
  applied_.set(Publishing::subject, stamp);
  if (!batch_.dry_run) call_hooks(batch_, "post_survive");
}

void Steps::publish_waiting() {
  const bool is_current = applied_.stamp_of(Publishing::subject) == survive_stamp(batch_.entity);
  Publishing(batch_, quality::Rules::configured(batch_.entity)).publish(std::move(scope_), false);
  // Rows now reflect two sets of rules, so even going back to the old set must publish all again.
  if (!is_current) applied_.set(Publishing::subject, {});
}

void Steps::forget_merge() { applied_.set(merge_subject, {}); }

void Steps::finish() {
  scope_.reset();
  backlog_.save();
}

}  // namespace er::run

#include "run/steps.h"

#include "base/vectors.h"
#include "match/pair_rule.h"
#include "run/hooks.h"
#include "run/merger.h"
#include "run/publishing.h"
#include "run/verify/damage.h"
#include "survive/publish/publisher.h"

namespace er::run {
namespace {

constexpr const char* merge_subject = "merge";

std::string survive_stamp(const store::View& view) {
  return Publishing::stamp(view.config, quality::Rules::configured(view.config));
}

// Whether the IDs reflect the configured rules and all the records.
bool is_merged(const store::View& view, const Merger& merger) {
  return store::Applied(view).stamp_of(merge_subject) == merger.stamp() &&
         store::Backlog(view).records.to_match.empty();
}

}  // namespace

Steps::Steps(Batch& batch)
    : batch_(batch),
      view_(batch.view),
      applied_(view_),
      backlog_(view_),
      has_earlier_changes_(!backlog_.records.to_match.empty()) {
  if (!backlog_.ids_to_publish.empty()) batch.writer.changes.carry_over_since(backlog_.unpublished_since);
}

void Steps::stage(const StageOptions& options) { backlog_.records += run::stage(batch_, applied_, options); }

// Takes the rows out of xref that have no record.
void Steps::remove_stray_members() {
  store::TableView xref(view_, store::tables.xref);
  store::Edits edits(xref, batch_.writer);
  batch_.entity.execute("SELECT * FROM er_internal.stray_members()", {}, {TEXTOID, TEXTOID, INT8OID},
                        [&](pg::RowView member) {
                          edits.remove_all(store::tables.xref.by_key, {member[0], member[1]});
                          if (member[2]) backlog_.ids_to_publish.push_back(member.integer(2));
                        });
  edits.finish();
}

void Steps::store_given_pairs(const catalog::MatchRule& rule, bool skips_guard) {
  const TimedStep step(batch_.add_step("pairs", rule.name));
  match::GivenPairs pairs(view_, rule);
  match::GivenPairs::Stored stored = pairs.store(batch_.writer);
  step->counts = stored.counts;
  if (const LoadCounts& given = pairs.counts(); given.faulty > 0) {
    batch_.remarks.push_back(
        concat("unusable pairs of rule ", quoted_name(rule.name), ": ", given.faulty, " (", given.first_fault, ")"));
  }
  if (!skips_guard) pairs.guard(stored);
  append(backlog_.records.to_match, std::move(stored.changed));
}

size_t train(Batch& batch, match::FuzzyRule& rule) {
  const TimedStep step(batch.add_step("train", rule.name()));
  const size_t count = rule.train();
  step->counts.read = static_cast<int64_t>(count);
  if (count == 0) {
    step->skipped = "no record to learn from";
  } else {
    rule.store_model(batch.writer);
  }
  return count;
}

void Steps::merge(const std::vector<std::string>& skip_guard, bool rebuild) {
  if (rebuild) remove_stray_members();
  for (const catalog::MatchRule& rule : view_.config.configured.match) {
    if (rule.method == catalog::MatchRule::Method::pairs)
      store_given_pairs(rule, std::ranges::count(skip_guard, rule.name) > 0);
  }
  {
    scope_ = std::make_unique<store::Scope>(view_);
    Merger merger(view_, *scope_);
    for (match::FuzzyRule* rule : merger.matcher().rules_of<match::FuzzyRule>()) {
      if (rule->model_digest().empty()) train(batch_, *rule);
    }
    const TimedStep step(batch_.add_step("merge"));
    const std::string stamp = merger.stamp();
    const bool rules_changed = applied_.stamp_of(merge_subject) != stamp;
    const bool everything = rules_changed || rebuild;
    if (everything) match::put_rules_into_effect(view_, batch_.writer);
    if (everything || !backlog_.records.to_match.empty()) {
      merge_changed(merger, everything, rules_changed, *step);
      applied_.set(batch_.writer, merge_subject, stamp);
    } else {
      step->skipped = "no record changed";
    }
  }
  if (has_hooks(batch_.entity, "post_merge")) scope_.reset();  // a hook may want the tables that the scope holds open
  call_hooks(batch_, "post_merge");
}

bool Steps::merge_again(std::vector<store::RecordNo> records) {
  scope_ = std::make_unique<store::Scope>(view_);
  Merger merger(view_, *scope_);
  append(backlog_.records.to_match, std::move(records));
  if (has_earlier_changes_ || applied_.stamp_of(merge_subject) != merger.stamp()) return false;
  const TimedStep step(batch_.add_step("merge"));
  merge_changed(merger, false, false, *step);
  return true;
}

void Steps::merge_changed(Merger& merger, bool everything, bool rules_changed, LoggedStep& step) {
  // If xref has been emptied by hand, going on would give every record a new ID.
  if (scope_->xref().first(store::tables.xref.by_key, {}) == nullptr && backlog_.ids_to_publish.empty() &&
      store::TableView(view_, store::tables.golden).first(store::tables.golden.by_id, {}) != nullptr)
    throw catalog::damage("xref is empty, but golden is not");
  std::vector<store::RecordNo> changed = std::exchange(backlog_.records.to_match, {});
  sort_and_drop_repeats(changed);
  Clustering found = merger.cluster(
      {.records = changed,
       .began_earlier = has_earlier_changes_,
       .need_everything = everything,
       .outdate_index = rules_changed || !changed.empty() || (everything && !merger.index().is_intact())});
  for (const match::FuzzyRule* rule : merger.matcher().rules_of<match::FuzzyRule>()) {
    if (const auto warning = rule->growth_warning()) pg::notice(*warning, "Call er.train, and then run again.");
  }
  // In a first load every record gets a new ID, and is published for that, so the list can be freed.
  if (scope_->xref().is_unfilled()) changed = std::vector<store::RecordNo>();

  identity::AssignedIds assigned = merger.store(batch_.writer, std::move(found));
  step.counts = assigned.counts;
  raised_requests_ += assigned.raised_requests;
  publish_later(std::move(assigned.changed));
  for (const store::RecordNo record : changed) {
    if (const GlobalId id = scope_->id_of(record); id > no_id) backlog_.ids_to_publish.push_back(id);
  }
}

void Steps::publish_later(std::vector<GlobalId> ids) { append(backlog_.ids_to_publish, std::move(ids)); }

void Steps::publish(Publishing& publishing, bool everything) {
  log_publishing(batch_, [&] {
    return publishing.publish(batch_.writer, std::move(scope_), std::exchange(backlog_.ids_to_publish, {}),
                              std::exchange(backlog_.records.to_publish, {}), everything);
  });
}

void Steps::survive(bool rebuild) {
  const std::string stamp = survive_stamp(view_);
  if (rebuild) publish_later(stray_ids(batch_.entity));
  publish_later(survive::due_ids(view_));
  const quality::Rules rules = quality::Rules::configured(view_.config);
  {
    Publishing publishing(view_, rules);
    const bool everything = rebuild || applied_.stamp_of(Publishing::subject) != stamp;
    append(backlog_.records.to_publish, publishing.follow_references(applied_, batch_.writer, everything));
    publish(publishing, everything);
  }
  rules.put_into_effect(view_, batch_.writer, catalog::QualityRule::Phase::golden);
  applied_.set(batch_.writer, Publishing::subject, stamp);
  call_hooks(batch_, "post_survive");
}

void Steps::publish_waiting(std::vector<GlobalId> more_ids) {
  publish_later(std::move(more_ids));
  const bool is_current = applied_.stamp_of(Publishing::subject) == survive_stamp(view_);
  Publishing publishing(view_, quality::Rules::configured(view_.config));
  publish(publishing, false);
  // Rows now reflect two sets of rules, so even going back to the old set must publish all again.
  if (!is_current) applied_.set(batch_.writer, Publishing::subject, {});
}

void Steps::forget_merge() { applied_.set(batch_.writer, merge_subject, {}); }

void Steps::finish() {
  scope_.reset();
  backlog_.store(view_, batch_.writer);
}

void repeat_finished_steps(const store::View& view, store::Output& output) {
  store::Applied applied(view);
  const store::Backlog backlog(view);
  Publishing publishing(view, quality::Rules::configured(view.config));
  const bool is_published = applied.stamp_of(Publishing::subject) == survive_stamp(view) &&
                            backlog.records.to_match.empty() && backlog.records.to_publish.empty() &&
                            backlog.ids_to_publish.empty() && survive::due_ids(view).empty() &&
                            publishing.follow_references(applied, output, false).empty();
  auto scope = std::make_unique<store::Scope>(view);
  std::vector<GlobalId> changed_ids;
  if (Merger merger(view, *scope); is_merged(view, merger))
    changed_ids = merger.store(output, merger.cluster({.need_everything = true})).changed;
  if (is_published) publishing.publish(output, std::move(scope), std::move(changed_ids), {}, true);
}

bool has_void_key_index(const store::View& view) {
  store::Scope scope(view);
  Merger merger(view, scope);
  return is_merged(view, merger) && merger.index().is_void();
}

}  // namespace er::run

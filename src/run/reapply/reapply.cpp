#include "run/reapply/reapply.h"

#include <numeric>

#include "base/vectors.h"
#include "catalog/stamp.h"
#include "quality/compiled_rules.h"
#include "run/batch_shell.h"
#include "run/publishing.h"
#include "run/reapply/journal.h"
#include "run/transactions.h"
#include "stage/feed_stamp.h"
#include "stage/fingerprint_cache.h"
#include "stage/renamed_labels.h"

namespace er::run {
namespace {

using Task = ReapplyPass::Task;
using catalog::tables;
using quality::Phase;

std::vector<int64_t> numbers_up_to(int64_t last) {
  std::vector<int64_t> numbers(last);
  std::iota(numbers.begin(), numbers.end(), 1);
  return numbers;
}

std::vector<GlobalId> ids_to_publish(catalog::Entity& entity) {
  std::vector<GlobalId> ids;
  bool publishes_all = false;
  entity.open(tables.reapply_plan)->scan([&](const pg::StoredRow& plan) {
    publishes_all = plan.flag(tables.reapply_plan.publishes_all);
  });
  if (publishes_all) {
    entity.open(tables.golden)->scan([&](const pg::StoredRow& row) {
      ids.push_back(row.integer(tables.golden.global_id));
    });
  } else {
    ids = ReapplyJournal(entity).ids_to_publish();
  }
  sort_and_drop_repeats(ids);
  return ids;
}

// Today's rules were checked when they were given, but an older one may use a column that has since been dropped.
void check_still_compile(const catalog::Entity& entity, const quality::Rules& rules) {
  try {
    for (const catalog::Dataset& dataset : entity.config().datasets) {
      for (const Phase phase : {Phase::source, Phase::golden}) quality::CompiledRules::of(rules, phase, dataset);
    }
  } catch (const std::exception& error) {
    const auto* from_server = dynamic_cast<const pg::ServerError*>(&error);
    if (from_server != nullptr &&
        ERRCODE_TO_CATEGORY(from_server->data().sqlerrcode) != ERRCODE_SYNTAX_ERROR_OR_ACCESS_RULE_VIOLATION)
      throw;
    throw Error(sqlstate::object_not_in_prerequisite_state, concat("a rule in effect no longer works: ", error.what()),
                "If it has been changed or dropped since, reapply its suite too, or call er.run.");
  }
}

// The first write to a table builds its indexes, which no worker can do beside another.
void open_tables_to_workers(Batch& batch) {
  const auto fill = [&](const catalog::TableFormat& format, const catalog::Dataset& dataset) {
    batch.writer.count_as_filled(store::TableView(batch.view, format, dataset));
  };
  const catalog::Configuration& config = batch.view.config;
  fill(tables.rejects, config.main_dataset());
  fill(tables.violations, config.main_dataset());
  fill(tables.due, config.main_dataset());
  for (const catalog::Dataset& dataset : config.datasets) {
    fill(tables.golden, dataset);
    fill(tables.lineage, dataset);
    fill(tables.warnings, dataset);
  }
}

}  // namespace

std::string Reapply::run() {
  in_session(entity_, options_.locking, [&](catalog::Entity& entity) { begin(entity); });
  commit_work();
  std::string summary;
  pg::explained(
      concat("reapplying entity ", quoted_name(entity_)),
      options_.commits ? "Call er.reapply again to go on from here, or er.rollback to undo what it has done." : "",
      [&] {
        for (const auto& [dataset, last_record] : datasets_) {
          carry_out(Task::check_records, dataset,
                    [last = last_record](catalog::Entity&) { return numbers_up_to(last); });
        }
        carry_out(Task::follow_references, {}, [](catalog::Entity&) { return numbers_up_to(1); });
        carry_out(Task::publish_clusters, {}, [](catalog::Entity& entity) { return ids_to_publish(entity); });
        in_session(entity_, Locking::endless(), [&](catalog::Entity& entity) { summary = finish(entity); });
      });
  if (options_.commits) {
    commit();
    use_read_committed();
  }
  return summary;
}

void Reapply::begin(catalog::Entity& entity) {
  const BatchLog log(entity);
  log.refuse_stale_snapshot();
  log.refuse_to_repeat();
  if (options_.commits) lock_.emplace(entity);
  progress_.emplace(entity.schema());
  was_resumed_ = log.head().is_partial;
  batch_id_ = was_resumed_ ? log.head().id : log.next_id();
  as_of_ = log.head().as_of.value_or(GetCurrentTimestamp());
  if (was_resumed_) {
    entity.execute("CALL er_internal.outlast_workers()");
  } else {
    log.write_unfinished({.kind = "reapply",
                          .parent = log.head().id,
                          .as_of = log.head().as_of,
                          .on_behalf_of = options_.on_behalf_of,
                          .started_at = GetCurrentTimestamp()});
  }
  Batch batch(entity, batch_id_, as_of_);
  plan(batch);
  for (const catalog::Dataset& dataset : entity.config().datasets) {
    datasets_.emplace_back(dataset.name, batch.view.state_of(tables.records, dataset.name).last_record_no);
  }
}

// Puts the new rules into effect at once. That is safe, as no other batch can begin until the data reflects them.
void Reapply::plan(Batch& batch) {
  const catalog::Entity& entity = batch.entity;
  const store::View& view = batch.view;
  const quality::Rules before = quality::Rules::in_effect(view.config);
  const quality::Rules today = quality::Rules::configured(view.config);
  const quality::Rules rules = options_.suites ? before.with_suites_of(today, *options_.suites) : today;
  check_still_compile(entity, rules);
  for (const Phase phase : {Phase::source, Phase::golden}) rules.put_into_effect(view, batch.writer, phase);

  const std::string publishing_stamp = Publishing::stamp(view.config, rules);
  catalog::Stamp stamp;
  stamp.add(publishing_stamp);
  for (const catalog::Feed& feed : view.config.feeds) {
    stamp.add(stage::FeedStamp(view, feed, rules).text());
    stage::FingerprintLog(view, feed.source, feed.dataset->name).restart(batch.writer);
  }
  // A named rule is applied again even if it is unchanged, as it may call a function that has changed.
  const auto is_named = [&](const quality::Rule& rule) {
    return !options_.suites || std::ranges::count(*options_.suites, rule.suite) > 0;
  };
  // A key that a golden cleanser makes is in no record, so nothing tells whose target has changed.
  const bool cleanses_references = !view.config.references.empty() && !rules.of(Phase::golden).cleansers().empty();
  store::Applied applied(view);
  stage::follow_renamed_labels(view, applied, batch.writer);
  const bool publishes_all = applied.stamp_of(Publishing::subject) != publishing_stamp ||
                             !rules.of(Phase::golden).where(is_named).empty() || cleanses_references;
  applied.set(batch.writer, Publishing::subject, publishing_stamp);
  entity.execute("CALL er_internal.plan_reapply($1, $2)", {stamp.text(), publishes_all});
}

size_t Reapply::workers_for(size_t item_count) const {
  constexpr size_t items_worth_a_worker = 8192;
  const size_t block_count = (item_count - 1) / options_.pace.block_size + 1;
  const size_t by_default = std::min(pg::make_workspace().threads, item_count / items_worth_a_worker + 1);
  return options_.commits ? std::min(options_.workers.value_or(by_default), block_count) - 1 : 0;
}

void Reapply::carry_out(Task task, const std::string& dataset,
                        FunctionRef<std::vector<int64_t>(catalog::Entity&)> list_items) {
  ReapplyPass pass{.task = task, .dataset = {}, .batch_id = batch_id_, .as_of = as_of_};
  namestrcpy(&pass.dataset, dataset.c_str());
  for (bool may_have_workers = true;; may_have_workers = false) {
    std::vector<int64_t> items;
    size_t done_before = 0;
    size_t worker_count = 0;
    in_session(entity_, Locking::endless(), [&](catalog::Entity& entity) {
      items = list_items(entity);
      done_before = items.size();
      ReapplyJournal(entity).drop_done(pass.name(), items);
      done_before -= items.size();
      worker_count = may_have_workers && !items.empty() ? workers_for(items.size()) : 0;
      if (worker_count == 0) return;
      Batch batch(entity, batch_id_, as_of_);
      open_tables_to_workers(batch);
    });
    if (items.empty()) return;
    if (worker_count > 0) commit_work();

    ReapplyWorkers workers(entity_, pass, items, options_.pace, worker_count);
    items = {};
    workers.work([&](std::span<const int64_t> slice, uint64_t done) {
      progress_->begin(concat("reapply ", pass.name()), done_before + done);
      in_session(entity_, Locking::endless(), [&](catalog::Entity& entity) { pass.carry_out(entity, slice); });
      commit_work();
    });
    if (worker_count == 0) return;
  }
}

void Reapply::commit_work() const {
  if (!options_.commits) return;
  allow_commit_to_be_lost();
  commit();
  use_read_committed();
}

std::string Reapply::finish(catalog::Entity& entity) const {
  BatchEntry entry{.kind = "reapply", .on_behalf_of = options_.on_behalf_of};
  entity.execute("DELETE FROM batches WHERE batch_id = $1 RETURNING started_at, on_behalf_of", {batch_id_},
                 {TIMESTAMPTZOID, TEXTOID}, [&](pg::RowView row) {
                   entry.started_at = row.integer(0);
                   if (row[1] && !entry.on_behalf_of) entry.on_behalf_of = row.text(1);
                 });
  const BatchLog log(entity);
  entry.parent = log.head().id;
  entry.as_of = log.head().as_of;

  Batch batch(entity, batch_id_, as_of_);
  store::Backlog backlog(batch.view);
  append(backlog.records.to_match, ReapplyJournal(entity).sum_up(batch));
  backlog.store(batch.view, batch.writer);
  log.write(batch, entry);
  entity.execute("CALL er_internal.forget_reapply()");

  const auto [records, golden] = Totals(batch);
  return concat(entity_, ", batch ", batch_id_, was_resumed_ ? ", resumed: " : ": ", records.read,
                " records reapplied; records: ", records.inserted, " new, ", records.updated, " updated, ",
                records.rejected, " rejected; golden: ", golden.updated, " updated");
}

}  // namespace er::run

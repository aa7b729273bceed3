// er.rollback: which batch to go back to, and what that undoes.
#include <set>

#include "base/text.h"
#include "history/restore_entity.h"
#include "pg/arguments.h"
#include "run/batch_shell.h"

namespace er::history {
namespace {

bool is_run(const run::LoggedBatch& batch) {
  static const std::set<std::string> kinds{"run", "stage", "merge_records", "survive_records", "reapply", "train"};
  return kinds.contains(batch.kind);
}

bool is_stewards(const run::LoggedBatch& batch) {
  return !is_run(batch) && batch.kind != "rollback" && batch.kind != "erase";
}

run::LoggedBatch target_of(const run::OpenBatch& batch, std::optional<int64_t> to_batch) {
  const std::string entity = quoted_name(batch.entity.name());
  run::LoggedBatch target;
  if (!to_batch) {
    run::LoggedBatch last = batch.log.head();
    while (last.id != 0 && !(is_run(last) && last.changed)) last = batch.log.parent_of(last);
    if (last.id == 0) {
      throw Error(sqlstate::object_not_in_prerequisite_state,
                  concat("entity ", entity, " has no run in effect to roll back"),
                  "To go to another batch, or to undo a rollback, give to_batch.");
    }
    target = batch.log.parent_of(last);
  } else if (*to_batch != 0) {
    target = batch.log.find(*to_batch).value_or(run::LoggedBatch());
    if (target.id == 0 || target.failed || target.is_partial) {
      throw Error(sqlstate::invalid_parameter_value, concat("entity ", entity, " has no finished batch ", *to_batch),
                  "Its table \"batches\" lists them; 0 is the state before the first.");
    }
  }
  batch.entity.execute("SELECT er_internal.require_history($1, $2)", {batch.entity.name(), target.id});
  return target;
}

// The batches that are in effect now, but were not after `target`. Newest first.
std::vector<run::LoggedBatch> batches_to_undo(const run::BatchLog& log, run::LoggedBatch target) {
  std::vector<run::LoggedBatch> undone;
  for (run::LoggedBatch current = log.head(); current.id != target.id;) {
    if (current.id < target.id) {
      target = log.parent_of(target);
      continue;
    }
    if (current.kind != "erase") undone.push_back(current);
    current = log.parent_of(current);
  }
  return undone;
}

std::string listed(const std::vector<run::LoggedBatch>& batches) {
  constexpr size_t most_named = 20;
  std::vector<std::string> names;
  for (const run::LoggedBatch& batch : std::span(batches).first(std::min(batches.size(), most_named)))
    names.push_back(concat(batch.id, " (", batch.kind, ")"));
  return concat(batches.size() == 1 ? "batch " : "batches ", join(names),
                batches.size() > most_named ? concat(" and ", batches.size() - most_named, " more") : "");
}

void refuse_to_undo_stewards(const std::vector<run::LoggedBatch>& undone) {
  std::vector<run::LoggedBatch> stewards;
  std::ranges::copy_if(undone, std::back_inserter(stewards), is_stewards);
  if (stewards.empty()) return;
  std::string hint = concat("Pass force => true to undo ", listed(undone), ".");
  if (const auto last_run = std::ranges::find_if(undone, is_run);
      last_run != undone.end() && last_run->id < stewards.back().id)
    hint += concat(" To undo only the stewards' work, also pass to_batch => ", stewards.back().parent, ".");
  throw Error(sqlstate::object_not_in_prerequisite_state,
              concat("the rollback would undo stewards' work: ", listed(stewards)), hint);
}

std::string deltas_to_feed_again(const catalog::Entity& entity, const std::vector<run::LoggedBatch>& undone) {
  std::string loads;
  if (std::ranges::all_of(entity.config().feeds, &catalog::Feed::is_full)) return loads;
  std::vector<int64_t> ids(undone.size());
  std::ranges::transform(undone, ids.begin(), &run::LoggedBatch::id);
  entity.execute("SELECT er_internal.delta_loads_in($1)", {ids}, {TEXTOID},
                 [&](pg::RowView row) { loads = row.text(0); });
  return loads.empty() ? "" : concat("; feed these delta loads again: ", loads);
}

}  // namespace

ER_PROCEDURE(er_rollback) {
  const pg::Arguments arguments(fcinfo);
  const run::BatchCall call{
      .entity = arguments.text(0), .kind = "rollback", .locking = run::Locking::of(arguments.required(3))};
  run::run_batch(call, [&](run::OpenBatch& batch) {
    const run::LoggedBatch target = target_of(batch, arguments.optional_integer(1));
    const std::vector<run::LoggedBatch> undone = batches_to_undo(batch.log, target);
    if (!arguments.flag(2)) refuse_to_undo_stewards(undone);
    if (batch.log.head().is_partial) batch.entity.execute("CALL er_internal.abandon_reapply()");
    batch.entry.parent = target.id;
    batch.entry.as_of = target.as_of;
    batch.view.as_of = target.as_of.value_or(batch.view.as_of);
    batch.view.progress.begin("roll back");
    restore_entity(batch, target.id);
    return concat("back to ", target.id == 0 ? "before the first batch" : concat("after batch ", target.id),
                  undone.empty() ? "" : concat("; undid ", listed(undone)), deltas_to_feed_again(batch.entity, undone));
  });
}

}  // namespace er::history

#include "pg/arguments.h"
#include "quality/compiled_rules.h"
#include "run/batch_shell.h"
#include "run/staging/feed_stamp.h"
#include "run/steps.h"
#include "run/verify/damage.h"
#include "stage/restager.h"

namespace er::run {
namespace {

// Unless the records are not yet meant to reflect the rules in effect.
void repeat_row_rules(store::Batch& batch) {
  const quality::Rules rules = quality::Rules::in_effect(batch.entity);
  const store::Applied applied(batch);
  const auto is_outdated = [&](const stage::Feed& feed) {
    return FeedStamp(batch.entity, feed, rules).outdates(applied, true);
  };
  if (std::ranges::any_of(stage::Feed::all_of(batch.entity), is_outdated)) return;
  for (const store::Dataset& dataset : batch.entity.datasets()) {
    if (rules.of(quality::Phase::source, dataset).empty()) continue;
    const auto compiled = quality::CompiledRules::of(rules, quality::Phase::source, dataset);
    stage::restage(batch, dataset, compiled.get(), 1, batch.table(dataset.table("er_records")).last_record_no);
  }
}

}  // namespace

ER_FUNCTION(er_damaged_tables) {
  pg::ResultSet result(fcinfo);
  Session session(pg::Arguments(fcinfo).text(0), Access::steward, Patience::none_needed());
  find_damage(session.entity(), [&](const std::string& problem, const std::string& table, const std::string& key) {
    result.add({pg::make_text(problem), pg::make_text(table), pg::make_text(key)});
  });
  return 0;
}

// Matches and publishes everything again, and lists what that would write.
ER_FUNCTION(er_differences_from_rebuild) {
  pg::ResultSet result(fcinfo);
  read_as_batch(pg::Arguments(fcinfo).text(0), Access::steward, [&](store::Batch& batch) {
    const auto report = [&](const std::string& problem, const std::string& table, const std::string& key) {
      result.add({pg::make_text(problem), pg::make_text(table), pg::make_text(key)});
    };
    batch.dry_run = [&](const std::string& table, const std::string& key, const char* change) {
      if (batch.table(table).format->role != catalog::Role::bookkeeping)
        report(concat("a rebuild would ", change, " this row"), table, key);
    };
    for (const stage::Feed& feed : stage::Feed::all_of(batch.entity)) {
      if (has_void_fingerprints(batch, feed)) report("a void cache", "er_fingerprints", feed.description());
    }
    repeat_row_rules(batch);
    Steps steps(batch);
    if (steps.has_void_key_index()) report("a void cache", "er_key_index", "");
    steps.repeat_finished_steps();
  });
  return 0;
}

}  // namespace er::run

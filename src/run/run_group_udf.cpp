#include "base/text.h"
#include "base/vectors.h"
#include "pg/arguments.h"
#include "pg/snapshot.h"
#include "run/batch_shell.h"
#include "run/inputs.h"
#include "run/transactions.h"

namespace er::run {
namespace {

std::vector<std::string> entities_of(const std::string& group) {
  std::vector<std::string> entities;
  std::vector<std::string> groups;
  pg::execute("SELECT entity, batch_group FROM er.entities", {}, {TEXTOID, TEXTOID}, [&](pg::RowView row) {
    if (!row[1]) return;
    if (row.text(1) == group) entities.emplace_back(row.text(0));
    groups.emplace_back(row.text(1));
  });
  if (!entities.empty()) return entities;
  sort_and_drop_repeats(groups);
  throw Error(sqlstate::undefined_object, concat("no entity is in batch group ", quoted_name(group)),
              groups.empty() ? "Pass batch_group to er.create_entity." : suggest(group, groups, "batch groups"));
}

void lock_with_inputs(const std::string& entity, Locking locking) {
  Session session(entity, catalog::Access::runner, locking);
  for (const std::string& query : queries_of_sources(session.entity())) pg::lock_inputs(query);
  for (const std::string& query : queries_of_pairs(session.entity())) pg::lock_inputs(query);
}

}  // namespace

// The whole group is one transaction over one snapshot, so that references and their targets are never out of step.
ER_PROCEDURE(er_run_group) {
  const pg::Arguments arguments(fcinfo);
  const Locking locking = Locking::of(arguments.required(3));
  const std::vector<std::string> entities = referenced_first(entities_of(arguments.text(0)), locking);
  pg::Parameters parameters{
      "", {arguments.type(1), arguments[1]}, arguments.flag(2), {INTERVALOID, arguments.required(3)}};
  std::string running;
  const auto run_all = [&] {
    for (const std::string& entity : entities) lock_with_inputs(running = entity, locking);
    auto snapshot = pg::ReadSnapshot::fresh();
    snapshot.share();
    for (const std::string& entity : entities) {
      parameters.front() = running = entity;
      pg::execute("CALL er.run($1, $2, validate => $3, wait => $4)", parameters);
    }
  };
  if (!may_commit(fcinfo)) return run_all();
  const int64_t started_at = GetCurrentTimestamp();
  try {
    pg::in_subtransaction(run_all);
  } catch (const std::exception& error) {
    log_failure(running, "run", started_at, error.what());
    throw;
  }
}

}  // namespace er::run

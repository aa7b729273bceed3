#include "run/batch_shell.h"

#include "pg/cast.h"
#include "pg/names.h"
#include "pg/snapshot.h"
#include "run/transactions.h"
#include "run/verify/damage.h"

namespace er::run {
namespace {

std::string run_in(catalog::Entity& entity, const BatchCall& call, BatchEntry& entry,
                   FunctionRef<std::string(OpenBatch&)> work) {
  const auto snapshot = pg::ReadSnapshot::fresh();
  std::optional<Mending> mending;
  if (call.rebuilds) mending.emplace(entity);
  const BatchLog log(entity);
  log.refuse_stale_snapshot();
  if (call.kind != "rollback") log.refuse_unfinished();
  log.refuse_to_repeat();
  entry.parent = log.head().id;
  entry.as_of = log.head().as_of;
  OpenBatch batch(entity, log, entry);

  const std::string summary = work(batch);
  batch.writer.changes.write(batch.view);
  if (mending) mending->finish(batch);
  log.write(batch, entry);
  return summary.empty() ? "" : concat(entity.name(), ", batch ", batch.id, ": ", summary);
}

}  // namespace

OpenBatch::OpenBatch(const catalog::Entity& entity, const BatchLog& log, BatchEntry& entry)
    : Batch(entity, log.next_id(), entry.as_of.value_or(entry.started_at)), log(log), entry(entry) {
  view.progress.begin(entry.kind);
}

void run_batch(const BatchCall& call, FunctionRef<std::string(OpenBatch&)> work) {
  const bool logs_failure = call.logs_failure_of != nullptr && may_commit(call.logs_failure_of);
  std::string summary;
  std::exception_ptr failure;
  try {
    {
      Session session(call.entity, call.access, call.locking);
      BatchEntry entry{.kind = call.kind, .comment = call.comment, .started_at = GetCurrentTimestamp()};
      const auto run = [&] { summary = run_in(session.entity(), call, entry, work); };
      try {
        logs_failure ? pg::in_subtransaction(run) : run();
      } catch (const std::exception& error) {
        if (!logs_failure) throw;
        failure = std::current_exception();
        BatchLog(session.entity()).write_failure(entry, error.what());
      }
    }
    if (failure) commit();
  } catch (...) {
    if (!failure) throw;  // else the first error is the one that matters
  }
  if (failure) std::rethrow_exception(failure);
  if (!summary.empty()) pg::notice(summary);
}

void log_failure(const std::string& entity, const std::string& kind, int64_t started_at, const std::string& message) {
  try {
    {
      Session session(entity, catalog::Access::runner, {.limit = std::chrono::milliseconds(0)});
      const BatchLog log(session.entity());
      log.write_failure({.kind = kind, .as_of = log.head().as_of, .started_at = started_at}, message);
    }
    commit();
  } catch (const std::exception&) {
    // The caller raises the error that matters.
  }
}

void read_entity(const std::string& entity, catalog::Access access, FunctionRef<void(const store::View&)> work) {
  Session session(entity, access, Locking::none());
  const BatchLog log(session.entity());
  work(store::View(session.entity(), log.next_id(), log.head().as_of.value_or(GetCurrentTimestamp())));
}

void OpenBatch::set_business_date(const pg::Arguments& arguments, size_t position) {
  const std::optional<int64_t> in_effect = log.head().as_of;
  TimestampTz as_of = in_effect.value_or(GetCurrentTransactionStartTimestamp());
  if (const pg::Value given = arguments[position]) {
    pg::explained("in as_of", "Give a date or a time, such as '2030-01-31'.", [&] {
      pg::Cast cast = pg::Cast::of_argument(arguments.type(position), pg::Column::of("as_of", TIMESTAMPTZOID));
      as_of = DatumGetTimestampTz(cast(*given).value_or(as_of));
    });
  }
  const pg::Printer print(TIMESTAMPTZOID);
  if (TIMESTAMP_NOT_FINITE(as_of)) {
    throw Error(sqlstate::invalid_parameter_value, concat("as_of is ", print(TimestampTzGetDatum(as_of))),
                "Give a real date.");
  }
  if (in_effect && as_of < *in_effect) {
    // now() is when the transaction began, which may be before a run that this one has waited for.
    if (as_of != GetCurrentTransactionStartTimestamp() || *in_effect > GetCurrentTimestamp()) {
      LoggedBatch earlier = log.head();
      while (earlier.as_of > as_of) earlier = log.parent_of(earlier);
      throw Error(sqlstate::invalid_parameter_value,
                  concat("as_of ", print(TimestampTzGetDatum(as_of)), " precedes ",
                         print(TimestampTzGetDatum(*in_effect)), ", that of the run in effect"),
                  concat("To load that date, first undo the later runs: CALL er.rollback(", pg::literal(entity.name()),
                         ", to_batch => ", earlier.id, ")."));
    }
    as_of = *in_effect;
  }
  entry.as_of = view.as_of = as_of;
}

}  // namespace er::run

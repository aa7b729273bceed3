#include "run/batch_shell.h"

#include "pg/snapshot.h"
#include "run/verify/mending.h"

extern "C" {
#include <access/xact.h>
#include <nodes/parsenodes.h>
#include <optimizer/optimizer.h>
#include <tcop/pquery.h>
#include <utils/timestamp.h>
}

namespace er::run {

OpenBatch::OpenBatch(catalog::Entity& entity, const BatchLog& log, BatchEntry& entry)
    : log(log), entry(entry), batch(entity, log.next_id(), entry.as_of.value_or(entry.started_at)) {
  batch.view.progress.begin(entry.kind);
}

// That the transaction has no ID proves nothing, as NOTIFY and writes to foreign tables assign none. So this call must
// be all that the client has sent, with no argument that could do such work.
bool may_commit(FunctionCallInfo call) {
  if (call->context == nullptr || call->context->type != T_CallContext ||
      reinterpret_cast<CallContext*>(call->context)->atomic)
    return false;
  return pg::call([&] {
    if (ActivePortal == nullptr || IsInTransactionBlock(true) || TransactionIdIsValid(GetTopTransactionIdIfAny()))
      return false;
    const PlannedStmt* sent = PortalGetPrimaryStmt(ActivePortal);
    if (sent == nullptr || sent->utilityStmt == nullptr || sent->utilityStmt->type != T_CallStmt) return false;
    const FuncExpr* called = reinterpret_cast<CallStmt*>(sent->utilityStmt)->funcexpr;
    return called->funcid == call->flinfo->fn_oid &&
           !contain_volatile_functions(reinterpret_cast<::Node*>(called->args));
  });
}

void commit() {
  const pg::AllocateIn caller(CurrentMemoryContext);
  pg::call([] {
    SPI_connect_ext(SPI_OPT_NONATOMIC);
    SPI_commit();
    SPI_finish();
  });
}

void run_batch(const BatchCall& call, FunctionRef<void(OpenBatch&)> work) {
  const bool logs_failure = call.logs_failure_of != nullptr && may_commit(call.logs_failure_of);
  std::exception_ptr failure;
  try {
    {
      Session session(call.entity, call.access, call.locking);
      BatchEntry entry{.kind = call.kind, .comment = call.comment, .started_at = GetCurrentTimestamp()};
      const auto run = [&] {
        const auto snapshot = pg::ReadSnapshot::fresh();
        std::optional<Mending> mending;
        if (call.rebuilds) mending.emplace(session.entity());
        const BatchLog log(session.entity());
        log.refuse_stale_snapshot();
        if (call.kind != "rollback") log.refuse_unfinished();
        log.refuse_to_repeat();
        entry.parent = log.head().id;
        entry.as_of = log.head().as_of;
        OpenBatch open(session.entity(), log, entry);

        work(open);
        open.batch.writer.changes.write(open.batch.view);
        if (mending) mending->finish(open.batch);
        log.write(open.batch, entry);
      };
      if (!logs_failure) return run();
      try {
        return pg::in_subtransaction(run);
      } catch (const std::exception& error) {
        failure = std::current_exception();
        BatchLog(session.entity()).write_failure(entry, error.what());
      }
    }
    commit();
  } catch (...) {
    if (!failure) throw;  // else the first error is the one that matters
  }
  std::rethrow_exception(failure);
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

}  // namespace er::run

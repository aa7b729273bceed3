#include "run/transactions.h"

#include "pg/memory.h"
#include "pg/snapshot.h"

extern "C" {
#include <nodes/parsenodes.h>
#include <optimizer/optimizer.h>
#include <tcop/pquery.h>
#include <utils/guc.h>
}

namespace er::run {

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

void in_session(const std::string& entity, Locking locking, FunctionRef<void(catalog::Entity&)> work) {
  const pg::ScratchMemory scratch;
  const auto snapshot = pg::ReadSnapshot::fresh();
  Session session(entity, catalog::Access::runner, locking);
  pg::ReadSnapshot::renew();  // the session may have waited for its lock
  work(session.entity());
}

void allow_commit_to_be_lost() {
  pg::call([] {
    set_config_option("synchronous_commit", "off", PGC_USERSET, PGC_S_SESSION, GUC_ACTION_LOCAL, true, 0, false);
  });
}

void use_read_committed() { XactIsoLevel = XACT_READ_COMMITTED; }

}  // namespace er::run

#include "run/reapply/transactions.h"

#include "pg/memory.h"
#include "pg/snapshot.h"

extern "C" {
#include <access/xact.h>
#include <utils/guc.h>
}

namespace er::run {

void in_session(const std::string& entity, Locking locking, FunctionRef<void(catalog::Entity&)> work) {
  const pg::Arena memory;
  const pg::AllocateIn scope(memory);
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

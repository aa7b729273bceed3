#include "pg/arguments.h"
#include "run/session.h"

namespace er::run {

// Every session that takes the lock migrates its entity.
ER_FUNCTION(er_migrate) {
  const Session session(pg::Arguments(fcinfo).text(0), catalog::Access::runner, Locking::endless());
  return 0;
}

}  // namespace er::run

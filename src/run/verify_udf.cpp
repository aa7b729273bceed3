#include "pg/arguments.h"
#include "run/batch_shell.h"
#include "run/restaging.h"
#include "run/steps.h"

namespace er::run {

// Matches and publishes everything again, and lists what that would write.
ER_FUNCTION(er_differences_from_rebuild) {
  pg::ResultSet result(fcinfo);
  read_as_batch(pg::Arguments(fcinfo).text(0), Access::steward, [&](store::Batch& batch) {
    batch.dry_run = [&](const std::string& table, const std::string& key, const char* change) {
      if (!batch.table(table).bookkeeping)
        result.add({pg::make_text(change), pg::make_text(table), pg::make_text(key)});
    };
    repeat_row_rules(batch);
    Steps(batch).repeat_finished_steps();
  });
  return 0;
}

}  // namespace er::run

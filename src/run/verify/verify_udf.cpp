// The parts of er.verify that SQL cannot do.
#include "pg/arguments.h"
#include "run/batch_shell.h"
#include "run/staging/staging.h"
#include "run/steps.h"
#include "run/verify/differences.h"

namespace er::run {
namespace {

Datum list_problems(FunctionCallInfo call, FunctionRef<void(const std::string& entity, DamageVisitor)> find) {
  pg::ResultSet result(call);
  find(pg::Arguments(call).text(0), [&](const std::string& problem, const std::string& table, const std::string& key) {
    result.add({pg::make_text(problem), pg::make_text(table), pg::make_text(key)});
  });
  return 0;
}

}  // namespace

ER_FUNCTION(er_damaged_tables) {
  return list_problems(fcinfo, [](const std::string& entity, DamageVisitor report) {
    find_damage(Session(entity, catalog::Access::steward, Locking::none()).entity(), report);
  });
}

// Takes the steps of a run over everything, and lists what they would write.
ER_FUNCTION(er_differences_from_rebuild) {
  return list_problems(fcinfo, [](const std::string& entity, DamageVisitor report) {
    read_entity(entity, catalog::Access::steward, [&](const store::View& view) {
      for (const catalog::Feed& feed : view.config.feeds) {
        if (has_void_fingerprints(view, feed))
          report("a void cache", catalog::tables.fingerprints.name(), feed.description());
      }
      if (has_void_key_index(view)) report("a void cache", catalog::tables.key_index.name(), "");
      Differences differences(report);
      repeat_row_rules(view, differences);
      repeat_finished_steps(view, differences);
    });
  });
}

}  // namespace er::run

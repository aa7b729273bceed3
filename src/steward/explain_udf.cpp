// The links that hold an entity together. They are not stored, so its records are matched again.
#include "pg/arguments.h"
#include "pg/optional_value.h"
#include "run/batch_shell.h"
#include "run/merger.h"
#include "steward/regrouping.h"

namespace er::steward {

ER_FUNCTION(er_links_of) {
  const pg::Arguments arguments(fcinfo);
  pg::ResultSet result(fcinfo);
  run::read_as_batch(arguments.text(0), run::Access::steward, [&](store::Batch& batch) {
    const GlobalId id = arguments.integer(1);
    store::Scope scope(batch);
    run::Merger merger(batch, scope);
    gather_live_entity(scope, batch.entity, id);
    std::vector<run::MadeLink> links;
    merger.cluster(merger.gather({}, false), false, [&](const run::MadeLink& link) {
      if (scope.ids()[link.a] == id && scope.ids()[link.b] == id) links.push_back(link);
    });

    const store::RecordLayout& layout = scope.layout();
    pg::Arena memory;
    for (const run::MadeLink& link : links) {
      const pg::AllocateIn row(memory);
      const pg::RowView a = scope.copy_of_record(link.a);
      const pg::RowView b = scope.copy_of_record(link.b);
      const bool by_rule = link.rule != nullptr;
      result.add({a[layout.source], a[layout.key], b[layout.source], b[layout.key],
                  by_rule ? pg::Value(pg::make_text(link.rule->name())) : pg::Value(), pg::optional_real(link.score),
                  by_rule ? pg::make_optional_text(link.rule->explain(a, b)) : pg::Value(),
                  by_rule ? pg::Value() : pg::Value(Int64GetDatum(link.decision))});
      memory.reset();
    }
  });
  return 0;
}

}  // namespace er::steward

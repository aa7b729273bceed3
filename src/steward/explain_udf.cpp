// The links that hold a cluster together. They are not stored, so its records are matched again.
#include "pg/arguments.h"
#include "run/batch_shell.h"
#include "run/merger.h"
#include "steward/regrouping.h"

namespace er::steward {

ER_PROCEDURE(er_links_of) {
  const pg::Arguments arguments(fcinfo);
  pg::ResultSet result(fcinfo);
  run::read_entity(arguments.text(0), catalog::Access::steward, [&](const store::View& view) {
    const GlobalId id = arguments.integer(1);
    store::Scope scope(view);
    run::Merger merger(view, scope);
    gather_live_cluster(scope, id);
    Spool<run::MadeLink> links(view.workspace);
    merger.cluster({}, [&](const run::MadeLink& link) {
      if (scope.ids()[link.a] == id && scope.ids()[link.b] == id) links.add(link);
    });

    const store::RecordLayout& layout = scope.layout();
    pg::Arena memory;
    links.for_each([&](const run::MadeLink& link) {
      const pg::AllocateIn row(memory);
      const pg::RowView a = scope.lasting_record(scope.number(link.a));
      const pg::RowView b = scope.record(link.b);
      const bool by_rule = link.rule != nullptr;
      result.add({a[layout.source], a[layout.key], b[layout.source], b[layout.key],
                  by_rule ? pg::Value(pg::make_text(link.rule->name())) : pg::Value(), pg::optional_real(link.score),
                  by_rule ? pg::make_optional_text(link.rule->explain(a, b)) : pg::Value(),
                  by_rule ? pg::Value() : pg::Value(Int64GetDatum(link.decision))});
      memory.reset();
    });
  });
}

}  // namespace er::steward

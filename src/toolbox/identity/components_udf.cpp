// er.components: the connected components of a query of edges.
#include "base/interrupt.h"
#include "base/spool.h"
#include "identity/union_find.h"
#include "pg/arguments.h"
#include "pg/settings.h"
#include "toolbox/identity/numbers.h"

namespace er::toolbox {

ER_PROCEDURE(er_components) {
  struct NumberPair {
    int64_t a;
    int64_t b;
  };
  Workspace workspace = pg::make_workspace();
  std::optional<Spool<NumberPair>> edges(workspace);
  NumberRange range;
  read_numbers(pg::Arguments(fcinfo).text(0), "edges", {"a", "b"}, [&](pg::RowView row) {
    if (!row[0] && !row[1]) return;
    const NumberPair edge{row.integer(row[0] ? 0 : 1), row.integer(row[1] ? 1 : 0)};
    range.add(edge.a);
    range.add(edge.b);
    edges->add(edge);
  });

  NumberSlots slots(range);
  identity::UnionFind sets(slots.size());
  edges->for_each([&](const NumberPair& edge) { sets.unite(slots.node_of(edge.a), slots.node_of(edge.b)); },
                  [&](const NumberPair& edge) {
                    sets.prefetch(slots.prefetch(edge.a));
                    sets.prefetch(slots.prefetch(edge.b));
                  });
  edges.reset();

  // Swaps numbers within each component, so that its first node ends up with its least number.
  const std::vector<Node> components = std::move(sets).take();
  for (Node node = 0; node < slots.size(); ++node) slots.put_in_order(components[node], node);

  pg::ResultSet result(fcinfo);
  for (Node node = 0; node < slots.size(); ++node) {
    check_interrupts();
    if (!slots.is_used(node)) continue;
    result.add({Int64GetDatum(slots.number_of(node)), Int64GetDatum(slots.number_of(components[node]))});
  }
}

}  // namespace er::toolbox

// Pinning a golden value, and releasing any decision.
#include <algorithm>

#include "pg/cast.h"
#include "pg/names.h"
#include "steward/call.h"
#include "survive/publish/source_ranks.h"

namespace er::steward {
namespace {

using store::tables;

pg::Value text_to_pin(const pg::Arguments& arguments, size_t position, const pg::Column& attribute) {
  pg::Value value = arguments[position];
  pg::explained(concat("in the value for ", quoted_name(attribute.name)),
                concat("Give a value of type ", pg::type_name(attribute.type, attribute.typmod), "."), [&] {
                  if (value) value = pg::Cast::of_argument(arguments.type(position), attribute)(*value);
                });
  return value ? pg::Value(pg::make_text(pg::Printer(attribute.type)(*value))) : pg::Value();
}

// The record with the attribute's newest override, else the one whose value is published, else the most preferred.
store::RecordNo holder_of(const store::View& view, GlobalId id, const std::string& attribute) {
  Regrouping cluster(view);
  const RecordList members = cluster.take_cluster(id);
  store::RecordNo supplier = 0;
  int64_t newest = 0;
  store::TableView pins(view, tables.overrides);
  const Datum name = pg::make_text(attribute);
  for (const store::RecordNo member : members) {
    const pg::StoredRow* pin = pins.last(tables.overrides.by_record, {Int32GetDatum(member), name});
    if (pin == nullptr || pin->integer(tables.overrides.decision_id) < newest) continue;
    newest = pin->integer(tables.overrides.decision_id);
    supplier = member;
  }
  if (supplier == 0) {
    view.entity.execute("SELECT er_internal.supplier_of($1, $2)", {id, attribute}, {INT4OID},
                        [&](pg::RowView row) { supplier = static_cast<store::RecordNo>(row.integer(0)); });
  }

  const store::RecordLayout layout(view.config.main_dataset());
  const survive::SourceRanks rank_of(view.config);
  return std::ranges::max(members, {}, [&](store::RecordNo number) {
    const pg::RowView record = cluster.row_of(number);
    return std::tuple(layout.is_active(record), number == supplier, rank_of(layout.source_of(record)),
                      std::string(layout.key_of(record)));
  });
}

}  // namespace

ER_FUNCTION(er_override) {
  return run_call(fcinfo, "override", [](Call& call) {
    const GlobalId id = call.arguments.integer(1);
    const pg::Columns& attributes = call.batch.view.config.main_dataset().attributes;
    const pg::Column& attribute = pg::require_column_loosely(attributes, call.arguments.text(2), "the entity");
    const pg::Value value = text_to_pin(call.arguments, 3, attribute);
    const store::RecordNo holder = holder_of(call.batch.view, id, attribute.name);

    store::TableView pins(call.batch.view, tables.overrides);
    store::Edits edits(pins, call.batch.writer);
    edits.insert({Int64GetDatum(call.decide({})), Int32GetDatum(holder), pg::make_text(attribute.name), value});
    edits.finish();
    call.to_publish = {id};
  });
}

ER_FUNCTION(er_release) {
  return run_call(fcinfo, "release", [](Call& call) {
    const int64_t id = call.arguments.integer(1);
    identity::DecisionEdits decisions(call.batch.view, call.batch.writer);
    call.to_match = decisions.release(id);
    decisions.finish();

    store::TableView pins(call.batch.view, tables.overrides);
    const pg::StoredRow* pin = pins.first(tables.overrides.by_decision, {Int64GetDatum(id)});
    if (pin == nullptr) return;
    const auto holder = static_cast<store::RecordNo>(pin->integer(tables.overrides.record_no));
    store::Edits edits(pins, call.batch.writer);
    edits.remove(*pin);
    edits.finish();
    Regrouping cluster(call.batch.view);
    cluster.take(holder);
    if (cluster.id_of(holder) != no_id) call.to_publish = {cluster.id_of(holder)};
  });
}

}  // namespace er::steward

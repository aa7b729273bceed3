// Pinning a golden value, and releasing any decision.
#include <algorithm>

#include "pg/cast.h"
#include "pg/names.h"
#include "steward/call.h"
#include "survive/publish/overrides.h"
#include "survive/publish/source_ranks.h"

namespace er::steward {
namespace {

pg::Value text_to_pin(const pg::Arguments& arguments, size_t position, const pg::Column& attribute) {
  pg::Value value = arguments[position];
  pg::explained(concat("in the value for ", quoted_name(attribute.name)),
                concat("Give a value of type ", pg::type_name(attribute.type, attribute.typmod), "."), [&] {
                  if (value) value = pg::Cast::of_argument(arguments.type(position), attribute)(*value);
                });
  return value ? pg::Value(pg::make_text(pg::Printer(attribute.type)(*value))) : pg::Value();
}

// The record with the attribute's newest override, else the one whose value is published, else the most preferred.
store::RecordNo holder_of(store::Batch& batch, GlobalId id, const std::string& attribute) {
  Regrouping cluster(batch);
  const Group members = cluster.take_entity(id);
  store::RecordNo supplier = 0;
  int64_t newest = 0;
  survive::Overrides overrides(batch);
  for (const store::RecordNo member : members) {
    overrides.find(survive::Overrides::by_record, {Int32GetDatum(member)}, [&](const pg::StoredRow& pin) {
      if (pin.text(survive::Overrides::attribute) != attribute || pin.integer(survive::Overrides::decision) < newest)
        return;
      newest = pin.integer(survive::Overrides::decision);
      supplier = member;
    });
  }
  if (supplier == 0) {
    batch.entity.execute("SELECT er_internal.supplier_of($1, $2)", {id, attribute}, {INT4OID},
                         [&](pg::RowView row) { supplier = static_cast<store::RecordNo>(row.integer(0)); });
  }

  const store::RecordLayout layout(batch.entity.main_dataset());
  const survive::SourceRanks rank_of(batch.entity);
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
    const pg::Columns& attributes = call.batch.entity.main_dataset().attributes;
    const pg::Column& attribute = pg::require_column_loosely(attributes, call.arguments.text(2), "the entity");
    const pg::Value value = text_to_pin(call.arguments, 3, attribute);
    const store::RecordNo holder = holder_of(call.batch, id, attribute.name);

    survive::Overrides overrides(call.batch);
    overrides.insert({Int64GetDatum(call.decide({})), Int32GetDatum(holder), pg::make_text(attribute.name), value});
    overrides.sync();
    call.batch.work.ids_to_publish.push_back(id);
  });
}

ER_FUNCTION(er_release) {
  return run_call(fcinfo, "release", [](Call& call) {
    const int64_t id = call.arguments.integer(1);
    identity::Decisions decisions(call.batch);
    call.to_match = decisions.release(id);
    decisions.sync();

    survive::Overrides overrides(call.batch);
    overrides.find(survive::Overrides::by_decision, {Int64GetDatum(id)}, [&](const pg::StoredRow& pin) {
      call.batch.work.to_publish.push_back(static_cast<store::RecordNo>(pin.integer(survive::Overrides::record)));
      overrides.remove(pin);
    });
    overrides.sync();
  });
}

}  // namespace er::steward

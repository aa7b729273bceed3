#include "store/view.h"

#include "pg/settings.h"

namespace er::store {

View::View(const catalog::Entity& entity, int64_t batch_id, int64_t as_of)
    : entity(entity),
      config(entity.config()),
      batch_id(batch_id),
      as_of(as_of),
      workspace(pg::make_workspace()),
      progress(entity.schema()) {
  entity.open(tables.states)->scan([&](const pg::StoredRow& row) {
    states_[std::string(row.text(tables.states.table_name))] = {
        row.integer(tables.states.filled_in), static_cast<RecordNo>(row.integer(tables.states.last_record_no))};
  });
}

View::TableState& View::find_state(const std::string& table) const {
  const auto found = states_.find(table);
  if (found == states_.end()) throw catalog::damage(concat("er_tables does not list ", quoted_name(table)));
  return found->second;
}

}  // namespace er::store

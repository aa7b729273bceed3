#include "survive/publish/origins.h"

namespace er::survive {

Origins::Origins(store::Batch& batch, const std::string& dataset) : batch_(batch), dataset_(dataset) {
  for (const store::ConfigRow& row : batch.entity.config("er_origins", "dataset", dataset)) {
    numbers_[{row.text("attribute"), row.text("rule")}] = static_cast<int16_t>(row.integer("origin_no"));
  }
}

int16_t Origins::number_of(const std::string& attribute, const std::string& rule) {
  int16_t& number = numbers_[{attribute, rule}];
  if (number != 0 || batch_.dry_run) return number;
  batch_.entity.execute("SELECT er_internal.origin_number($1, $2, $3)", {dataset_, attribute, rule}, {INT2OID},
                        [&](pg::RowView row) { number = static_cast<int16_t>(row.integer(0)); });
  return number;
}

}  // namespace er::survive

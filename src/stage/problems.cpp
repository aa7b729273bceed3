#include "stage/problems.h"

#include <set>

namespace er::stage {

Problems::Problems(store::Batch& batch, Kind kind, const std::string& source, const std::string& dataset_name)
    : table_(batch, kind == Kind::rejects ? "er_rejects" : "er_violations",
             {{"source_name", TEXTOID},
              {"dataset", TEXTOID},
              {"source_key", TEXTOID},
              {"rule", TEXTOID},
              {"message", TEXTOID},
              {"given", TEXTARRAYOID},
              {"may_mend", BOOLOID},
              {"root_source", TEXTOID},
              {"root_dataset", TEXTOID},
              {"root_key", TEXTOID},
              {"root_rule", TEXTOID}}),
      kind_(kind),
      source_(pg::make_text(source)),
      dataset_(pg::make_text(dataset_name)) {}

std::vector<pg::Row> Problems::rows_for(pg::Value key, std::span<const Arrival* const> arrivals,
                                        const Converter& converter) const {
  std::vector<pg::Row> rows;
  for (const Arrival* arrival : arrivals) {
    for (const store::Finding& finding : arrival->findings) {
      if (finding.rejects != (kind_ == Kind::rejects)) continue;
      pg::Row& row = rows.emplace_back(table_.new_row());
      row.set(source_name, source_);
      row.set(dataset, dataset_);
      row.set(source_key, key);
      row.set(rule, pg::make_text(finding.rule));
      row.set(message, pg::make_text(finding.message));
      row.set(given, converter.as_given(*arrival));
      row.set(may_mend, BoolGetDatum(finding.may_mend));
      if (!finding.root) continue;
      row.set(root_source, pg::make_text(finding.root->source));
      row.set(root_dataset, pg::make_text(finding.root->dataset));
      row.set(root_key, pg::make_text(finding.root->key));
      row.set(root_rule, pg::make_text(finding.root->rule));
    }
  }
  return rows;
}

void Problems::put(pg::Value key, std::span<const Arrival* const> arrivals, const Converter& converter) {
  std::vector<pg::Row> rows = rows_for(key, arrivals, converter);
  // A record that is checked again has lost the source's spelling, which its violations still have.
  std::string as_it_came;
  if (kind_ == Kind::violations && !rows.empty() && arrivals.front()->origin == Origin::record) {
    table_.find(0, {source_, dataset_, key}, [&](const pg::StoredRow& row) { as_it_came = row.text(given); });
  }
  if (!as_it_came.empty()) {
    const Datum copy = pg::make_text(as_it_came);  // any value of variable length is copied as a text is
    for (pg::Row& row : rows) row.set(given, copy);
  }
  table_.put({source_, dataset_, key}, std::vector<pg::RowView>(rows.begin(), rows.end()));
}

void Problems::add_keyless(std::span<const Arrival* const> arrivals, const Converter& converter) {
  std::set<std::string> listed;
  table_.find(0, {source_, dataset_, {}}, [&](const pg::StoredRow& row) { listed.emplace(row.text(given)); });
  for (const pg::Row& row : rows_for({}, arrivals, converter)) {
    if (!listed.contains(std::string(row.view().text(given)))) table_.insert(row);
  }
}

}  // namespace er::stage

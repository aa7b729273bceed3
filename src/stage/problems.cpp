#include "stage/problems.h"

#include "base/sorter.h"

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
      workspace_(batch.workspace),
      kind_(kind),
      source_(pg::make_text(source)),
      dataset_(pg::make_text(dataset_name)) {}

void Problems::list(pg::Value key, const Arrival& arrival, const Converter& converter, store::RowSink add) {
  pg::Value as_it_came;
  for (const store::Finding& finding : arrival.findings) {
    if (finding.rejects != (kind_ == Kind::rejects)) continue;
    // A record that is checked again has lost the source's spelling, which its violations still have.
    if (!as_it_came && kind_ == Kind::violations && arrival.origin == Origin::record) {
      const pg::StoredRow* listed = table_.first(0, {source_, dataset_, key});
      if (listed != nullptr) as_it_came = pg::copy_value(table_.columns()[given], (*listed)[given]);
    }
    if (!as_it_came) as_it_came = converter.as_given(arrival);
    pg::Row row = table_.new_row();
    row.set(source_name, source_);
    row.set(dataset, dataset_);
    row.set(source_key, key);
    row.set(rule, pg::make_text(finding.rule));
    row.set(message, pg::make_text(finding.message));
    row.set(given, as_it_came);
    row.set(may_mend, BoolGetDatum(finding.may_mend));
    if (finding.root) {
      row.set(root_source, pg::make_text(finding.root->source));
      row.set(root_dataset, pg::make_text(finding.root->dataset));
      row.set(root_key, pg::make_text(finding.root->key));
      row.set(root_rule, pg::make_text(finding.root->rule));
    }
    add(row);
  }
}

void Problems::put(pg::Value key, ArrivalStream arrivals, const Converter& converter) {
  store::replace_rows(table_, workspace_, {source_, dataset_, key}, [&](store::RowSink add) {
    arrivals([&](const Arrival& arrival) { list(key, arrival, converter, add); });
  });
}

void Problems::add_keyless(ArrivalStream arrivals, const Converter& converter) {
  // Sorted by the row as it came. A row that is listed already comes first, and has no payload.
  Sorter rows(workspace_);
  std::string packed;
  arrivals([&](const Arrival& arrival) {
    if (rows.size() == 0) {
      table_.find(0, {source_, dataset_, {}}, [&](const pg::StoredRow& row) { rows.add(row.text(given), {}); });
    }
    list({}, arrival, converter, [&](pg::RowView row) {
      packed.clear();
      pg::pack(table_.columns(), row, packed);
      rows.add(row.text(given), packed);
    });
  });
  std::string listed;
  pg::Row row = table_.new_row();
  for (Sorter::Reader reader = rows.read(); reader.next();) {
    if (reader.payload().empty()) listed = reader.key();
    if (reader.key() == listed) continue;
    pg::unpack(table_.columns(), reader.payload().data(), row);
    table_.insert(row);
  }
}

}  // namespace er::stage

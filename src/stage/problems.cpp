#include "stage/problems.h"

#include "base/sorter.h"

namespace er::stage {

Problems::Problems(const store::View& view, const catalog::Format::Problems& format, const std::string& source,
                   const catalog::Dataset& dataset)
    : format_(format), table_(view, format), source_(pg::make_text(source)), dataset_(pg::make_text(dataset.name)) {}

void ProblemEdits::list(pg::Value key, const Arrival& arrival, const Converter& converter, store::RowSink add) {
  pg::Value as_it_came;
  for (const store::Finding& finding : arrival.findings) {
    if (finding.rejects != (&format_ == &tables.rejects)) continue;
    // A record that is checked again has lost the source's spelling, which its violations still have.
    if (!as_it_came && !finding.rejects && arrival.origin == Origin::record) {
      const pg::StoredRow* listed = table_.first(format_.by_key, {source_, dataset_, key});
      if (listed != nullptr) as_it_came = pg::copy_value(table_.columns()[format_.given], (*listed)[format_.given]);
    }
    if (!as_it_came) as_it_came = converter.as_given(arrival);
    pg::Row row = table_.new_row();
    row.set(format_.source_name, source_);
    row.set(format_.dataset, dataset_);
    row.set(format_.source_key, key);
    row.set(format_.rule, pg::make_text(finding.rule));
    row.set(format_.message, pg::make_text(finding.message));
    row.set(format_.given, as_it_came);
    row.set(format_.may_mend, BoolGetDatum(finding.may_mend));
    if (finding.root) {
      row.set(format_.root_source, pg::make_text(finding.root->source));
      row.set(format_.root_dataset, pg::make_text(finding.root->dataset));
      row.set(format_.root_key, pg::make_text(finding.root->key));
      row.set(format_.root_rule, pg::make_text(finding.root->rule));
    }
    add(row);
  }
}

void ProblemEdits::put(pg::Value key, ArrivalStream arrivals, const Converter& converter) {
  edits_.put_all({source_, dataset_, key}, [&](store::RowSink add) {
    arrivals([&](const Arrival& arrival) { list(key, arrival, converter, add); });
  });
}

void ProblemEdits::add_keyless(ArrivalStream arrivals, const Converter& converter) {
  // Sorted by the row as it came. A row that is listed already comes first, and has no payload.
  Sorter rows(table_.view.workspace);
  std::string packed;
  arrivals([&](const Arrival& arrival) {
    if (rows.size() == 0) {
      for_each_under({}, [&](const pg::StoredRow& row) { rows.add(row.text(format_.given), {}); });
    }
    list({}, arrival, converter,
         [&](pg::RowView row) { rows.add(row.text(format_.given), pg::packed_in(packed, table_.columns(), row)); });
  });
  std::string listed;
  pg::Row row = table_.new_row();
  for (Sorter::Reader reader = rows.read(); reader.next();) {
    if (reader.payload().empty()) listed = reader.key();
    if (reader.key() == listed) continue;
    pg::unpack(table_.columns(), reader.payload().data(), row);
    edits_.insert(row);
  }
}

}  // namespace er::stage

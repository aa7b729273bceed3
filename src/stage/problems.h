#pragma once

#include <string>

#include "stage/converter.h"
#include "store/replace_rows.h"

namespace er::stage {

// The rejects, or the violations, of one feed: a row for each finding.
class Problems {
 public:
  enum class Kind { rejects, violations };
  enum Column : size_t {
    source_name,
    dataset,
    source_key,
    rule,
    message,
    given,
    may_mend,
    root_source,
    root_dataset,
    root_key,
    root_rule,
  };

  Problems(store::Batch& batch, Kind kind, const std::string& source, const std::string& dataset_name);

  void for_each(pg::RowVisitor visit) { table_.find(0, {source_, dataset_}, visit); }
  const pg::StoredRow* first_from(Datum key) { return table_.first_from(0, {source_, dataset_, key}); }
  bool has(Datum key) { return table_.first(0, {source_, dataset_, key}) != nullptr; }
  void for_each_under(Datum key, pg::RowVisitor visit) { table_.find(0, {source_, dataset_, key}, visit); }
  void for_each_that_may_mend(pg::RowVisitor visit) { table_.find(1, {source_, dataset_, BoolGetDatum(true)}, visit); }

  // Makes the findings of these arrivals the only ones under the key. NULL is the key of the rows without one.
  void put(pg::Value key, ArrivalStream arrivals, const Converter& converter);

  // Lists the arrivals under the NULL key, keeping those that are there.
  void add_keyless(ArrivalStream arrivals, const Converter& converter);

  void clear(pg::Value key) { table_.remove_all(0, {source_, dataset_, key}); }
  void remove(const pg::StoredRow& problem) { table_.remove(problem); }
  void clear_all() { table_.remove_all(0, {source_, dataset_}); }
  void sync() { table_.sync(); }

 private:
  void list(pg::Value key, const Arrival& arrival, const Converter& converter, store::RowSink add);

  store::VersionedTable table_;
  Workspace& workspace_;
  Kind kind_;
  Datum source_;
  Datum dataset_;
};

}  // namespace er::stage

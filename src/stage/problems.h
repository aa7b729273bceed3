#pragma once

#include <span>
#include <string>

#include "stage/converter.h"
#include "store/versioned_table.h"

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

  bool is_unfilled() const { return table_.is_unfilled(); }
  void for_each(pg::RowVisitor visit) { table_.find(0, {source_, dataset_}, visit); }
  const pg::StoredRow* first_from(Datum key) { return table_.first_from(0, {source_, dataset_, key}); }
  void for_each_under(Datum key, pg::RowVisitor visit) { table_.find(0, {source_, dataset_, key}, visit); }
  void for_each_that_may_mend(pg::RowVisitor visit) { table_.find(1, {source_, dataset_, BoolGetDatum(true)}, visit); }

  // Makes the findings of these arrivals the only ones under the key. NULL is the key of the rows without one.
  void put(pg::Value key, std::span<const Arrival* const> arrivals, const Converter& converter);

  // Lists the arrivals under the NULL key, keeping those that are there.
  void add_keyless(std::span<const Arrival* const> arrivals, const Converter& converter);

  void clear(pg::Value key) { table_.remove_all(0, {source_, dataset_, key}); }
  void clear_all() { table_.remove_all(0, {source_, dataset_}); }
  void sync() { table_.sync(); }

 private:
  std::vector<pg::Row> rows_for(pg::Value key, std::span<const Arrival* const> arrivals,
                                const Converter& converter) const;

  store::VersionedTable table_;
  Kind kind_;
  Datum source_;
  Datum dataset_;
};

}  // namespace er::stage

#pragma once

#include <string>

#include "stage/converter.h"
#include "store/edits.h"

namespace er::stage {

// The rejects, or the violations, of one feed: a row for each finding.
class Problems {
 public:
  Problems(const store::View& view, const catalog::Format::Problems& format, const std::string& source,
           const catalog::Dataset& dataset);

  void for_each(pg::RowVisitor visit) { table_.find(format_.by_key, {source_, dataset_}, visit); }
  const pg::StoredRow* first_from(Datum key) { return table_.first_from(format_.by_key, {source_, dataset_, key}); }
  bool has(Datum key) { return table_.first(format_.by_key, {source_, dataset_, key}) != nullptr; }
  void for_each_under(pg::Value key, pg::RowVisitor visit) {
    table_.find(format_.by_key, {source_, dataset_, key}, visit);
  }
  void for_each_that_may_mend(pg::RowVisitor visit) {
    table_.find(format_.by_may_mend, {source_, dataset_, BoolGetDatum(true)}, visit);
  }

 protected:
  const catalog::Format::Problems& format_;
  store::TableView table_;
  Datum source_;
  Datum dataset_;
};

class ProblemEdits : public Problems {
 public:
  ProblemEdits(const store::View& view, const catalog::Format::Problems& format, const std::string& source,
               const catalog::Dataset& dataset, store::Output& output)
      : Problems(view, format, source, dataset), edits_(table_, output) {}

  // Makes the findings of these arrivals the only ones under the key. NULL is the key of the rows without one.
  void put(pg::Value key, ArrivalStream arrivals, const Converter& converter);

  // Lists the arrivals under the NULL key, keeping those that are there.
  void add_keyless(ArrivalStream arrivals, const Converter& converter);

  void clear(pg::Value key) { edits_.remove_all(format_.by_key, {source_, dataset_, key}); }
  void remove(const pg::StoredRow& problem) { edits_.remove(problem); }
  void clear_all() { edits_.remove_all(format_.by_key, {source_, dataset_}); }
  void finish() { edits_.finish(); }

 private:
  void list(pg::Value key, const Arrival& arrival, const Converter& converter, store::RowSink add);

  store::Edits edits_;
};

}  // namespace er::stage

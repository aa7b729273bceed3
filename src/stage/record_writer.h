#pragma once

#include <optional>
#include <string>

#include "base/sorter.h"
#include "stage/choice.h"
#include "stage/problems.h"
#include "store/records.h"

namespace er::stage {

// Turns the choices of one feed into records, rejects and violations, and tells the later steps what changed.
class RecordWriter {
 public:
  RecordWriter(store::Batch& batch, store::Records& records, const std::string& source, const store::Dataset& dataset,
               store::Step& step);

  Problems& rejects() { return rejects_; }
  const std::vector<int64_t>& blanked() const { return blanked_; }

  // Returns the record's number, or 0 if there is still none.
  store::RecordNo write(const Choice& choice, ArrivalStream rejected_rows, const Converter& converter);

  // Removes the rejects of the keys for which no row has come.
  void drop_unanswered_rejects();

  // Returns false if it was deleted already.
  bool mark_deleted(const pg::StoredRow& stored, pg::Value sequence = {});

  void sync();

 private:
  store::RecordNo write_values(Arrival& arrival, const pg::StoredRow* stored);
  void write_rejects(const Choice& choice, ArrivalStream rejected_rows, const Converter& converter);
  bool change_state(const pg::StoredRow& stored, store::RecordState state, pg::Value sequence);
  void note_change(pg::RowView record, store::RecordNo parent_number = 0);

  store::Batch& batch_;
  store::Records& records_;
  const store::RecordLayout& layout_;
  store::Counts& counts_;
  Problems rejects_;
  Problems violations_;
  std::optional<store::Records> parents_;
  Sorter answered_;  // the keys that had rejects, which a choice has replaced
  std::vector<int64_t> blanked_;
  pg::Row row_;
};

}  // namespace er::stage

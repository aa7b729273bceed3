#pragma once

#include <optional>
#include <string>

#include "base/sorter.h"
#include "stage/choice.h"
#include "stage/problems.h"
#include "store/bookkeeping.h"

namespace er::stage {

// What has been done to one feed's records.
struct FeedChanges {
  store::Counts counts;
  store::ChangedRecords records;
};

// Turns the choices of one feed into edits of records, rejects and violations. The caller finishes those of `records`.
class FeedEdits {
 public:
  FeedEdits(store::Edits& records, store::Output& output, const std::string& source);

  ProblemEdits& rejects() { return rejects_; }
  Problems& violations() { return violations_; }

  // For each attribute, how many active records have lost its value.
  const std::vector<int64_t>& blanked() const { return blanked_; }

  // Returns the record's number, or 0 if there is still none.
  store::RecordNo write(const Choice& choice, ArrivalStream rejected_rows, const Converter& converter);

  // Removes the rejects of the keys for which no row has come.
  void drop_unanswered_rejects();

  // Returns false if it was deleted already.
  bool mark_deleted(const pg::StoredRow& stored, pg::Value sequence = {});

  FeedChanges finish();

 private:
  store::RecordNo write_values(Arrival& arrival, const pg::StoredRow* stored);
  void write_rejects(const Choice& choice, ArrivalStream rejected_rows, const Converter& converter);
  bool change_state(const pg::StoredRow& stored, store::RecordState state, pg::Value sequence);
  void note_change(pg::RowView record, store::RecordNo parent_number = 0);

  store::Edits& records_;
  store::RecordLayout layout_;
  store::Counts counts_;
  store::ChangedRecords changed_;
  ProblemEdits rejects_;
  ProblemEdits violations_;
  std::optional<store::Records> parents_;
  Sorter answered_;  // the keys whose earlier rejects have been replaced in this load
  std::vector<int64_t> blanked_;
  pg::Row row_;
};

}  // namespace er::stage

#pragma once

#include <optional>
#include <set>
#include <string>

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

  // Must come first, unless no key with a reject will be written.
  void list_rejects();

  // Those under whose keys no choice was written.
  void drop_unanswered_rejects();

  // Returns the record's number, or 0 if there is still none.
  store::RecordNo write(const Choice& choice, Datum key, const pg::StoredRow* stored, const Converter& converter);

  // Whether it was not deleted already.
  bool mark_deleted(const pg::StoredRow& stored, pg::Value sequence = {});

  void sync();

 private:
  store::RecordNo write_values(Arrival& arrival, const pg::StoredRow* stored);
  bool change_state(const pg::StoredRow& stored, store::RecordState state, pg::Value sequence);
  void note_change(pg::RowView record, store::RecordNo parent_number = 0);

  store::Batch& batch_;
  store::Records& records_;
  const store::RecordLayout& layout_;
  store::Counts& counts_;
  Problems rejects_;
  Problems violations_;
  std::optional<store::Records> parents_;
  std::set<std::string, std::less<>> unanswered_;
  std::vector<int64_t> blanked_;
  pg::Row row_;
};

}  // namespace er::stage

#pragma once

#include "stage/fingerprint_set.h"
#include "stage/intake.h"
#include "stage/problems.h"

namespace er::stage {

// Finds the stored records and rejects of a feed that need another look, and adds them to an intake.
class Rechecks {
 public:
  // In a load from which absence means deletion, every rejected row that still matters comes from the source again.
  Rechecks(store::Records& records, const Feed& feed, Intake& intake, bool infers_deletes);

  // Whether the rejects that the load will keep are all in the intake.
  bool has_all_rejects() const { return has_all_rejects_; }
  void add_all_rejects();

  // A record goes through today's rules once, however often it is added.
  void add(pg::RowView record);
  void add_all_records();
  void add_records_with_rejects(FunctionRef<bool(pg::RowView record)> is_wanted);  // none, unless has_all_rejects
  void add_records_whose_violations_may_mend();

  // For a load that checks nothing, and so must let no withheld record or reject in.
  void add_only_active_records();

  // Adds the record as if its row had come again.
  void offer_again(pg::RowView record) { intake_.add_record(record, Origin::reject); }

 private:
  void add_reject(const pg::StoredRow& reject);

  store::Records& records_;
  const Feed& feed_;
  Intake& intake_;
  Datum source_;
  bool has_all_rejects_;
  Problems rejects_;
  std::string last_reject_;
  RowMarks added_;
};

}  // namespace er::stage

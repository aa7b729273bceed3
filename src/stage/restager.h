#pragma once

#include <optional>
#include <vector>

#include "stage/intake.h"
#include "stage/record_writer.h"

namespace er::stage {

// Puts some of a feed's active records through the rules again, from their values as they came, at a cost that does not
// depend on the other records. Those whose fate hangs on another row are left to a Loader.
class Restager {
 public:
  Restager(store::Batch& batch, store::Records& records, const Feed& feed, store::RowRules* rules, store::Step& step);

  void add(const pg::StoredRow& record);
  void write();

 private:
  bool stays_the_same(const Arrival& arrival, pg::RowView stored) const;

  store::Batch& batch_;
  store::Records& records_;
  const store::RecordLayout& layout_;
  const Feed& feed_;
  store::Step& step_;
  Intake intake_;
  pg::Arena memory_;
  std::vector<pg::StoredRow> stored_;
  std::string packed_;
};

}  // namespace er::stage

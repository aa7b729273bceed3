#pragma once

#include "stage/erased_keys.h"
#include "stage/intake.h"

namespace er::stage {

// What is made of the arrivals that share a key.
struct Choice {
  bool is_accepted() const { return row != nullptr && !row->is_rejected(); }
  store::Versions versions() const;

  pg::RowView identity;  // has the source and the key
  const pg::StoredRow* stored = nullptr;
  Arrival* row = nullptr;     // the one that counts; if the latest rows contradict each other, one of them, rejected
  Arrival* record = nullptr;  // the stored record, if it was put through the rules again
  bool is_in_source = false;
};

// The stream gives the key's rejected rows: the one that counts, or all that contradict each other, or none.
using ChoiceVisitor = FunctionRef<void(Choice&, ArrivalStream rejected_rows)>;

// Decides which row counts for each key of an intake. It leaves out the rows of erased records.
class Chooser {
 public:
  Chooser(store::Records& records, const Feed& feed, Intake& intake)
      : records_(records), feed_(feed), intake_(intake), erased_(records.view.entity) {}

  void for_each_keyless(ArrivalVisitor visit);
  void for_each_choice(ChoiceVisitor visit);

 private:
  bool is_erased(const Arrival& row);

  store::Records& records_;
  const Feed& feed_;
  Intake& intake_;
  ErasedKeys erased_;
};

}  // namespace er::stage

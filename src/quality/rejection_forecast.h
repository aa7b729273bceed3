#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "quality/references.h"
#include "quality/rejection_graph.h"
#include "quality/row_numbers.h"
#include "store/key_directory.h"

namespace er::quality {

// How one of the entity's own records comes out of the batch.
struct RecordOutcome {
  enum class State { unknown, deleted, lost, active };  // lost: rejected, with no good version

  State state = State::unknown;
  std::optional<store::RootCause> root = {};  // if it is listed in rejects
  store::RecordNo number = 0;                 // if it is stored
};

// Works out which of the entity's own records a batch will reject, before any is written. For a record that was
// not added, it tells what is stored.
class RejectionForecast {
 public:
  using Version = RejectionGraph::Version;

  // Why a version is rejected though it passes its own checks.
  struct BrokenReference {
    store::RootCause reference;  // the rule, and the row that holds it
    store::RootCause root;
  };

  RejectionForecast(store::Batch& batch, References& references);

  // The entity's own dataset must come first.
  void add(const store::Dataset& dataset, const store::Versions& versions);

  // Adds the listed rejects, except those of sources whose rejects were all tried again.
  void add_stored_rejects(const std::set<std::string, std::less<>>& retried_sources);

  // Returns whether it had to take in the stored rows, because a record that they may refer to is lost.
  bool settle(bool distrusts_stored);

  RecordOutcome outcome_of(SourceKey key);
  std::optional<BrokenReference> broken_reference_of(SourceKey key, Version version);

  // The active records with a broken reference in a version that `add` was not given. The load must take that version
  // in, to reject it.
  void for_each_record_to_recheck(FunctionRef<void(store::RecordNo, Version)> visit);

  // The records that are stored, and have no good version.
  void for_each_withheld(FunctionRef<void(SourceKey)> visit);

  // Must come before the records are synced.
  void close_records();

 private:
  using Record = RejectionGraph::Record;
  using Label = RejectionGraph::Label;

  struct Facts {
    store::RecordNo number = 0;
    bool is_known = false;  // it was shown, looked up or scanned, or is a child row
    bool was_active = false;
    bool is_deleted = false;
    bool is_rechecked = false;
    RejectionGraph::Fall blocked = {};  // the first Blocking that holds against it
  };
  struct Cause {
    Record row;
    uint32_t rule;
  };
  struct Blocking {  // a child row's dependency that keeps out a parent of which no new row has come
    Record parent;
    Record target;
    Label label;
  };

  Record row_named(const RowName& name);
  Label label_of(Record row, std::string_view rule);
  store::RootCause cause_of(Label label) const;
  bool comes_first(const RejectionGraph::Fall& a, const RejectionGraph::Fall& b) const;

  void add_record(const store::Versions& versions);
  void add_version(Record record, Version version, const store::CheckedRow& row);
  void add_child(const store::Dataset& dataset, const store::Versions& versions);
  void add_dependency(Reference& reference, pg::RowView row, Version version);
  void note_stored(Record record, const pg::RowView* row);
  void take_as_stored(Record record, const pg::RowView* row);
  store::Records& records();
  RecordOutcome stored_outcome_of(SourceKey key);
  void scan_stored();
  void spread();

  store::Batch& batch_;
  References& references_;
  const store::Dataset& own_dataset_;
  store::RecordLayout layout_;
  pg::Arena memory_;
  std::optional<store::Records> records_;
  std::optional<store::KeyDirectory> numbers_and_states_;

  RowNumbers rows_;
  RejectionGraph graph_;
  PagedArray<Facts> facts_;
  std::vector<std::string> rule_names_;
  PagedArray<Cause> causes_;
  Record nowhere_;                                            // stands for what another entity lacks
  std::map<const store::Dataset*, std::vector<bool>> shown_;  // by record number
  PagedArray<Blocking> blockings_;
};

}  // namespace er::quality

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

// Works out which of the entity's own records a batch will reject, before any is written. For a record that it
// was not shown, it tells what is stored.
class RejectionForecast {
 public:
  using Version = RejectionGraph::Version;

  // Why a version is rejected though it passes its own checks.
  struct BrokenReference {
    store::RootCause reference;  // the rule, and the row that holds it
    store::RootCause root;
  };

  using AddRow = FunctionRef<void(const catalog::Dataset&, const store::Versions&)>;
  using Sources = std::set<std::string, std::less<>>;

  // `show_rows` gives the rows of the batch, the entity's own dataset first. The stored rejects count too, except
  // those of `retried_sources`, which are all among the rows. With `distrusts_stored`, so do all stored references.
  RejectionForecast(const store::View& view, References& references, FunctionRef<void(AddRow)> show_rows,
                    const Sources& retried_sources, bool distrusts_stored);

  // Whether it had to take in the stored rows, because a record that they may refer to is lost.
  bool has_scanned_stored() const { return has_scanned_stored_; }

  RecordOutcome outcome_of(SourceKey key);
  std::optional<BrokenReference> broken_reference_of(SourceKey key, Version version);

  // The active records with a broken reference in a version that it was not shown. The load must take that version
  // in, to reject it.
  void for_each_record_to_recheck(FunctionRef<void(store::RecordNo, Version)> visit);

  // The records that are stored, and have no good version.
  void for_each_withheld(FunctionRef<void(SourceKey)> visit);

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
  // A new child row's reference, where no new row has come for its parent. If it breaks, the parent is rejected.
  struct Blocking {
    Record parent;
    Record target;
    Label label;
  };

  Record row_named(const RowName& name);
  Label label_of(Record row, std::string_view rule);
  store::RootCause cause_of(Label label) const;
  bool comes_first(const RejectionGraph::Fall& a, const RejectionGraph::Fall& b) const;

  void add(const catalog::Dataset& dataset, const store::Versions& versions);
  void add_record(const store::Versions& versions);
  void add_version(Record record, Version version, const store::CheckedRow& row);
  void add_child(const catalog::Dataset& dataset, const store::Versions& versions);
  void add_dependency(Reference& reference, pg::RowView row, Version version);
  void add_stored_rejects(const Sources& retried_sources);
  void note_stored(Record record, const pg::RowView* row);
  void take_as_stored(Record record, const pg::RowView* row);
  RecordOutcome stored_outcome_of(SourceKey key);
  void scan_stored();
  void spread();

  const store::View& view_;
  References& references_;
  const catalog::Dataset& own_dataset_;
  store::RecordLayout layout_;
  store::Records records_;
  store::KeyDirectory numbers_and_states_;

  RowNumbers rows_;
  RejectionGraph graph_;
  PagedArray<Facts> facts_;
  std::vector<std::string> rule_names_;
  PagedArray<Cause> causes_;
  Record nowhere_;                                              // stands for any record that another entity lacks
  std::map<const catalog::Dataset*, std::vector<bool>> shown_;  // by record number
  PagedArray<Blocking> blockings_;
  bool has_scanned_stored_ = false;
};

}  // namespace er::quality

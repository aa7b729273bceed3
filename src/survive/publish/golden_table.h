#pragma once

#include <deque>
#include <memory>
#include <vector>

#include "store/records.h"
#include "store/row_rules.h"
#include "survive/publish/origins.h"

namespace er::survive {

// What the quality rules add to the publishing of a dataset.
struct Finishing {
  std::unique_ptr<store::RowRules> rules;
  std::vector<store::DerivedColumn> derived;
};

// A row about to be published, with the origin of each value.
struct GoldenRow : store::CheckedRow {
  enum class State : uint8_t { chosen, cleansed, pinned };
  struct Origin {
    pg::RowView record;  // that supplied the value, or that its override goes with; none if no rule fired
    int16_t number = 0;  // from Origins
    State state = State::chosen;
  };

  std::vector<Origin> origins;
  pg::RowView preferred;  // of the records behind the row
};

// A dataset's published table and its lineage. Rows gather until `flush`, so that rules can take them in blocks.
class GoldenTable {
 public:
  GoldenTable(store::Batch& batch, const store::Dataset& dataset, Finishing finishing);

  Origins& origins() { return origins_; }
  const std::vector<store::DerivedColumn>& derived_columns() const { return finishing_.derived; }
  const store::Counts& counts() const { return golden_.counts(); }

  // The rows that are added after this are all that the cluster has.
  void begin_cluster(GlobalId id) { clusters_.emplace_back(id, 0); }

  // All NULL at first. Its values must last until `flush`.
  GoldenRow& add_row();

  void flush();
  void sync();

 private:
  void apply_rules();
  void write_cluster(GlobalId id, std::span<GoldenRow* const> rows);
  void fill_golden(const GoldenRow& row, pg::Row& golden);
  pg::RowView record_behind(const GoldenRow& row, size_t attribute);
  void fill_lineage(const GoldenRow& row, pg::Row& lineage);
  void write_violations(Datum id, std::span<GoldenRow* const> rows);

  const store::Dataset& dataset_;
  store::RecordLayout layout_;
  Finishing finishing_;
  Origins origins_;
  store::VersionedTable golden_;
  store::VersionedTable lineage_;
  store::VersionedTable violations_;
  std::vector<std::pair<GlobalId, size_t>> clusters_;  // with the count of its rows
  std::deque<GoldenRow> pool_;
  std::vector<GoldenRow*> rows_;
  std::vector<std::pair<pg::Row, pg::Row>> written_;  // golden and lineage
  std::vector<pg::RowView> views_;
  pg::Row amended_{layout_.number};
  std::vector<int32_t> record_numbers_;
  std::vector<int16_t> origin_numbers_;
};

}  // namespace er::survive

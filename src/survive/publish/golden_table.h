#pragma once

#include <deque>
#include <memory>
#include <vector>

#include "store/records.h"
#include "survive/publish/cluster_table.h"
#include "survive/publish/golden_row.h"

namespace er::survive {

// What the quality rules add to the publishing of a dataset.
struct Finishing {
  std::unique_ptr<store::RowRules> rules;
  std::vector<store::DerivedColumn> derived;
};

// Hands a dataset's published rows, with their lineage and warnings, to an output. Rows gather until `flush`, so that
// rules can take them in blocks.
class GoldenTable {
 public:
  GoldenTable(const store::View& view, const catalog::Dataset& dataset, const Finishing& finishing,
              store::Output& output);

  // All NULL at first. Its values must last until `flush`.
  GoldenRow& add_row(GlobalId id);
  void flush();

  // Leaves these clusters with just the rows that were flushed, and counts the changes of published rows.
  store::Counts finish(const PublishedIds& ids);

 private:
  void apply_rules();
  pg::RowView record_behind(const GoldenRow& row, size_t attribute);
  int16_t origin_number(size_t attribute, std::string_view rule);
  void write_golden(const GoldenRow& row);
  void write_lineage(const GoldenRow& row);
  void write_warnings(const GoldenRow& row);

  const catalog::Dataset& dataset_;
  store::RecordLayout layout_;
  const Finishing& finishing_;
  store::Output& output_;
  // A number stands for each attribute and rule, so that the lineage of a value is two small integers.
  std::vector<std::vector<std::pair<std::string, int16_t>>> numbered_rules_;  // by attribute
  ClusterTable golden_;
  ClusterTable lineage_;
  ClusterTable warnings_;
  std::deque<GoldenRow> pool_;
  std::vector<GoldenRow*> rows_;
  pg::Row golden_row_ = golden_.new_row();
  pg::Row lineage_row_ = lineage_.new_row();
  pg::Row amended_{layout_.number};
  std::vector<int32_t> record_numbers_;
  std::vector<int16_t> origin_numbers_;
};

}  // namespace er::survive

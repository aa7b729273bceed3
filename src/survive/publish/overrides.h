#pragma once

#include <optional>
#include <vector>

#include "pg/cast.h"
#include "store/records.h"
#include "survive/group.h"
#include "survive/publish/golden_row.h"

namespace er::survive {

// The golden values that stewards have pinned. Each goes with a record, into whatever cluster that is in.
class Overrides {
 public:
  explicit Overrides(const store::View& view)
      : table_(view, store::tables.overrides), dataset_(view.config.main_dataset()) {}

  // Reads at once which records have pins, which is quicker for a batch that publishes most clusters.
  void list_holders();

  // Puts into the row the newest pin of each attribute among these records. Values go into the current memory.
  void apply(Group& records, GoldenRow& golden);

 private:
  struct Pin {
    int64_t decision;
    size_t attribute;
    std::optional<std::string> text;
    uint32_t holder;  // its position in the group
  };

  bool has_pins(store::RecordNo record);
  pg::Value value_of(const Pin& pin) const;

  store::TableView table_;
  const catalog::Dataset& dataset_;
  std::optional<std::vector<store::RecordNo>> holders_;  // sorted
};

}  // namespace er::survive

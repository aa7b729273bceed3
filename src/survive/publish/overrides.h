#pragma once

#include <optional>
#include <vector>

#include "pg/cast.h"
#include "store/records.h"
#include "survive/group.h"

namespace er::survive {

// The golden values that stewards have pinned. Each goes with a record, into whatever cluster that is in.
class Overrides {
 public:
  explicit Overrides(const store::View& view)
      : table_(view, store::tables.overrides), dataset_(view.config.main_dataset()) {}

  // For a batch that will ask about most records.
  void list_holders();

  // Visits the newest value of each attribute that goes with one of these records. It is in the current memory.
  void for_each_of(Group& records, FunctionRef<void(pg::RowView holder, size_t attribute, pg::Value)> visit);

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

#pragma once

#include <map>
#include <optional>
#include <vector>

#include "pg/cast.h"
#include "store/records.h"
#include "survive/group.h"

namespace er::survive {

// The golden values that stewards have pinned. Each goes with a record, into whatever cluster that is in.
class Overrides : public store::VersionedTable {
 public:
  enum Index : size_t { by_decision, by_record };
  enum Column : size_t { decision, record, attribute, value };

  explicit Overrides(store::Batch& batch);

  // For a batch that will ask about most records.
  void read_all();

  // Visits the newest value of each attribute that goes with one of these records. It is in the current memory.
  void for_each_of(Group& records, FunctionRef<void(pg::RowView holder, size_t attribute, pg::Value)> visit);

 private:
  struct Pin {
    int64_t decision;
    size_t attribute;
    std::optional<std::string> text;
    uint32_t holder = 0;  // its position in the group
  };

  void note(const pg::StoredRow& row, std::vector<Pin>& pins) const;
  pg::Value value_of(const Pin& pin) const;

  const store::Dataset& dataset_;
  std::optional<std::map<store::RecordNo, std::vector<Pin>>> all_;
};

}  // namespace er::survive

#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <functional>
#include <optional>

#include "base/hash.h"
#include "store/table_view.h"

namespace er::store {

// Finds a value of a table's row by its source and key: through the index at first, and in a map of all rows once so
// many were asked for that a scan pays, if that fits in memory.
class KeyDirectory {
 public:
  using ValueOf = std::function<int64_t(pg::RowView)>;

  // `index` is over the source and the key. The table has at most `row_count` rows.
  KeyDirectory(TableView& table, size_t index, size_t row_count, const Workspace& workspace, ValueOf value_of);

  std::optional<int64_t> find(std::string_view source, std::string_view key);

 private:
  struct Fold {
    size_t operator()(const Hash128& hash) const { return hash.low; }
  };

  void read_all();

  TableView& table_;
  size_t index_;
  size_t row_count_;
  size_t probes_left_;
  ValueOf value_of_;
  pg::Arena memory_;
  std::optional<boost::unordered_flat_map<Hash128, int64_t, Fold>> all_;
};

}  // namespace er::store

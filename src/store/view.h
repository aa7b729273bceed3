#pragma once

#include <map>
#include <string>

#include "base/links.h"
#include "base/workspace.h"
#include "catalog/entity.h"
#include "store/progress.h"

namespace er::store {

using catalog::most_records;
using catalog::RecordNo;
using catalog::tables;

// What a step computes from: an entity's configuration and stored rows. Nothing can be written through it.
class View : boost::noncopyable {
 public:
  // A versioned table's row of er_tables.
  struct TableState {
    int64_t filled_in = 0;  // the batch that first wrote to it, or 0
    RecordNo last_record_no = 0;
  };

  explicit View(const catalog::Entity& entity, int64_t batch_id = 0, int64_t as_of = 0);

  const TableState& state_of(const catalog::TableFormat& format, std::string_view dataset = {}) const {
    return find_state(format.name(dataset));
  }

  const catalog::Entity& entity;
  const catalog::Configuration& config;
  const int64_t batch_id;  // of the batch that is under way, or would be the next
  int64_t as_of;           // its business date, a timestamptz
  mutable Workspace workspace;
  mutable Progress progress;

 private:
  friend class TableView;  // through which the writer keeps the states up to date

  TableState& find_state(const std::string& table) const;

  mutable std::map<std::string, TableState> states_;
};

}  // namespace er::store

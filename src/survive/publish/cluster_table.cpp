#include "survive/publish/cluster_table.h"

namespace er::survive {

void ClusterTable::add(GlobalId id, pg::RowView row) {
  if (table_.is_unfilled()) return edits_.insert(row);
  if (table_.has_unique_key()) return edits_.put(row);
  if (with_rows_.empty() || with_rows_.back() != id) {
    put_waiting();
    with_rows_.push_back(id);
  }
  waiting_.add(pg::packed_in(packed_, table_.columns(), row));
}

void ClusterTable::put_waiting() {
  if (waiting_.size() == 0) return;
  const Datum id = Int64GetDatum(with_rows_.back());
  if (waiting_.is_spilled()) {
    edits_.put_all({id},
                   [&](store::RowSink want) { waiting_.for_each([&](uint32_t, pg::RowView row) { want(row); }); });
  } else {
    edits_.put({id}, waiting_.held());
  }
  waiting_.clear();
  waiting_.free_memory();
}

store::Counts ClusterTable::finish(const PublishedIds& ids) {
  put_waiting();
  std::vector<GlobalId> without_rows = ids.ended;
  if (!table_.is_unfilled() && !table_.has_unique_key())
    std::ranges::set_difference(ids.live, with_rows_, std::back_inserter(without_rows));
  for (const GlobalId id : without_rows) edits_.remove_all(0, {Int64GetDatum(id)});
  edits_.finish();
  return edits_.counts();
}

}  // namespace er::survive

#include "survive/publish/cluster_table.h"

#include "base/bytes.h"

namespace er::survive {

void ClusterTable::add(GlobalId id, pg::RowView row) {
  if (table_.is_unfilled()) return edits_.insert(row);
  if (table_.has_unique_key()) return edits_.put(row);
  key_.clear();
  append_sortable(key_, static_cast<uint64_t>(id));
  packed_.clear();
  pg::pack(table_.columns(), row, packed_);
  waiting_.add(key_, packed_);
}

void ClusterTable::put_waiting(const std::vector<GlobalId>& ids) {
  pg::Row row = new_row();
  Sorter::Reader reader = waiting_.read();
  bool more = reader.next();
  for (const GlobalId id : ids) {
    const auto has_row = [&] { return more && load_sortable<uint64_t>(reader.key()) == static_cast<uint64_t>(id); };
    if (!has_row()) {
      edits_.remove_all(0, {Int64GetDatum(id)});
      continue;
    }
    edits_.put_all({Int64GetDatum(id)}, [&](store::RowSink want) {
      for (; has_row(); more = reader.next()) {
        pg::unpack(table_.columns(), reader.payload().data(), row);
        want(row);
      }
    });
  }
}

store::Counts ClusterTable::finish(const PublishedIds& ids) {
  for (const GlobalId id : ids.ended) edits_.remove_all(0, {Int64GetDatum(id)});
  if (!table_.is_unfilled() && !table_.has_unique_key()) put_waiting(ids.live);
  edits_.finish();
  return edits_.counts();
}

}  // namespace er::survive

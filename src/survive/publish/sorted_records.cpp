#include "survive/publish/sorted_records.h"

#include "base/bytes.h"

namespace er::survive {

void SortedRecords::add(GlobalId id, pg::RowView record) {
  const store::RecordLayout& layout = table_.layout();
  if (!layout.is_active(record) || composer_.has_ended(record)) return;
  key_.clear();
  append_sortable(key_, static_cast<uint64_t>(id));
  composer_.append_group_key(key_, record, derived_);
  append_sortable(key_, rank_of_(layout.source_of(record)));
  key_ += layout.key_of(record);
  sorted_.add(key_, pg::packed_in(packed_, table_.columns(), record));
}

void SortedRecords::for_each_group(Group& group, FunctionRef<void(GlobalId)> visit) {
  Sorter::Reader reader = sorted_.read();
  std::string start;  // that all sort keys of the group share
  for (bool more = reader.next(); more;) {
    group.clear();
    group.add(reader.payload());
    start = reader.key().substr(0, reader.key().size() - sizeof(uint32_t) - table_.layout().key_of(group[0]).size());
    while ((more = reader.next()) && !composer_.keeps_all() && reader.key().starts_with(start))
      group.add(reader.payload());
    visit(static_cast<GlobalId>(load_sortable<uint64_t>(start)));
  }
}

}  // namespace er::survive

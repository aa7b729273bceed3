#include "store/restore.h"

#include "base/bytes.h"
#include "base/sorter.h"

namespace er::store {
namespace {

// Sorts as the table's index does, so that writes go through it in order.
void append_key(std::string& out, const VersionedTable& table, pg::RowView row) {
  for (const size_t position : table.index_columns(0)) {
    out += row.nulls[position] ? '\1' : '\0';
    if (table.columns()[position].by_value) {
      append_sortable(out, static_cast<uint64_t>(row.integer(position)));
    } else {
      out.append(row.text(position)).push_back('\0');
    }
  }
}

// Each row that the later batches left in the history, by key. A last byte says if it stood after `to_batch`.
void collect_versions(const Batch& batch, VersionedTable& table, int64_t to_batch, Sorter& versions) {
  std::string key;
  std::string payload;
  for (int64_t later = to_batch + 1; later < batch.id; ++later) {
    table.scan_history(later, [&](const pg::StoredRow& version) {
      key.clear();
      append_key(key, table, version);
      payload.clear();
      pg::pack(table.columns(), version, payload);
      payload += static_cast<char>(table.batch_of(version) != 0 && table.batch_of(version) <= to_batch);
      versions.add(key, payload);
    });
  }
}

}  // namespace

Counts restore(Batch& batch, VersionedTable& table, int64_t filled_in, int64_t to_batch,
               FunctionRef<void(pg::RowView)> visit) {
  if (filled_in > to_batch) {
    table.clear([&](const pg::StoredRow& row) {
      batch.progress.count();
      visit(row);
    });
    table.sync();
    return table.counts();
  }

  Sorter versions(batch.workspace);
  collect_versions(batch, table, to_batch, versions);
  pg::Arena memory;
  std::vector<std::string> packed;
  std::vector<pg::Row> rows;
  std::vector<pg::RowView> views;
  std::vector<pg::Value> key;
  pg::Row any_version = table.new_row();
  Sorter::Reader reader = versions.read();
  for (bool more = reader.next(); more; memory.reset()) {
    const pg::AllocateIn scope(memory);
    batch.progress.count();
    const std::string sort_key(reader.key());
    const std::string first(reader.payload());
    packed.clear();
    for (; more && reader.key() == sort_key; more = reader.next()) {
      if (reader.payload().back() != 0) packed.emplace_back(reader.payload());
    }
    pg::unpack(table.columns(), first.data(), any_version);
    key.clear();
    for (const size_t position : table.index_columns(0)) key.push_back(any_version[position]);
    table.find(0, key, [&](const pg::StoredRow& row) {
      if (table.batch_of(row) > to_batch) return visit(row);
      pg::pack(table.columns(), row, packed.emplace_back());
    });

    views.clear();
    while (rows.size() < packed.size()) rows.push_back(table.new_row());
    for (size_t i = 0; i < packed.size(); ++i) {
      pg::unpack(table.columns(), packed[i].data(), rows[i]);
      visit(views.emplace_back(rows[i]));
    }
    table.put(key, views);
  }
  table.sync();
  return table.counts();
}

}  // namespace er::store

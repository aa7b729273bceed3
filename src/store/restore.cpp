#include "store/restore.h"

#include "base/bytes.h"
#include "base/sorter.h"
#include "store/replace_rows.h"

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
  std::vector<pg::Value> key;
  pg::Row version = table.new_row();
  Sorter::Reader reader = versions.read();
  for (bool more = reader.next(); more; memory.reset()) {
    const pg::AllocateIn scope(memory);
    batch.progress.count();
    const std::string sort_key(reader.key());
    pg::unpack(table.columns(), reader.payload().data(), version);
    key.clear();
    for (const size_t position : table.index_columns(0)) {
      key.push_back(pg::copy_value(table.columns()[position], version[position]));
    }
    replace_rows(table, batch.workspace, key, [&](RowSink keep) {
      table.find(0, key, [&](const pg::StoredRow& row) {
        visit(row);
        if (table.batch_of(row) <= to_batch) keep(row);
      });
      for (; more && reader.key() == sort_key; more = reader.next()) {
        if (reader.payload().back() == 0) continue;
        pg::unpack(table.columns(), reader.payload().data(), version);
        visit(version);
        keep(version);
      }
    });
  }
  table.sync();
  return table.counts();
}

}  // namespace er::store

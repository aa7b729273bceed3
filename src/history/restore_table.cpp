#include "history/restore_table.h"

#include "base/bytes.h"
#include "base/sorter.h"

namespace er::history {
namespace {

// Sorts as the table's index does, so that writes go through it in order.
void append_key(std::string& out, const store::TableView& table, pg::RowView row) {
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
void collect_versions(const store::TableView& table, int64_t to_batch, Sorter& versions) {
  std::string key;
  std::string payload;
  table.scan_history(to_batch + 1, table.view.batch_id - 1, [&](const pg::StoredRow& version) {
    key.clear();
    append_key(key, table, version);
    payload.clear();
    pg::pack(table.columns(), version, payload);
    payload += static_cast<char>(table.batch_of(version) != 0 && table.batch_of(version) <= to_batch);
    versions.add(key, payload);
  });
}

}  // namespace

store::Counts restore_table(store::TableView& table, store::Output& output, int64_t to_batch, store::RowSink visit) {
  store::Edits edits(table, output);
  if (table.state().filled_in > to_batch) {
    edits.clear([&](const pg::StoredRow& row) {
      table.view.progress.count();
      visit(row);
    });
    edits.finish();
    return edits.counts();
  }

  Sorter versions(table.view.workspace);
  collect_versions(table, to_batch, versions);
  pg::Arena memory;
  std::vector<pg::Value> key;
  pg::Row version = table.new_row();
  Sorter::Reader reader = versions.read();
  for (bool more = reader.next(); more; memory.reset()) {
    const pg::AllocateIn scope(memory);
    table.view.progress.count();
    const std::string sort_key(reader.key());
    pg::unpack(table.columns(), reader.payload().data(), version);
    key.clear();
    for (const size_t position : table.index_columns(0)) {
      key.push_back(pg::copy_value(table.columns()[position], version[position]));
    }
    edits.put_all(key, [&](store::RowSink keep) {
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
  edits.finish();
  return edits.counts();
}

}  // namespace er::history

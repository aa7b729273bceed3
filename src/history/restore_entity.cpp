#include "history/restore_entity.h"

#include <map>

#include "base/bytes.h"
#include "base/sorter.h"
#include "base/vectors.h"
#include "match/key_index.h"
#include "run/steps.h"
#include "stage/fingerprint_cache.h"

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
    pg::packed_in(payload, table.columns(), version);
    payload += static_cast<char>(table.batch_of(version) != 0 && table.batch_of(version) <= to_batch);
    versions.add(key, payload);
  });
}

// Makes a table hold what it held after `to_batch`. Visits each row that it takes out, replaces or puts back.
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

using catalog::tables;

// The next full load must not take a restored record's row for unchanged.
store::Counts restore_records(run::Batch& batch, const catalog::Dataset& dataset, int64_t to_batch) {
  store::Records records(batch.view, dataset);
  const store::RecordLayout& layout = records.layout();
  const int64_t filled_in = records.state().filled_in;
  std::map<std::string, std::vector<store::RecordNo>, std::less<>> restored;
  const store::Counts counts = restore_table(records, batch.writer, to_batch, [&](pg::RowView record) {
    std::vector<store::RecordNo>& numbers = restored[std::string(layout.source_of(record))];
    if (filled_in <= to_batch) numbers.push_back(layout.number_of(record));
  });
  for (auto& [source, numbers] : restored) {
    stage::FingerprintLog log(batch.view, source, dataset.name);
    if (filled_in > to_batch) log.restart(batch.writer);
    if (log.stamp().empty()) continue;
    sort_and_drop_repeats(numbers);
    for (const store::RecordNo number : numbers) {
      const pg::StoredRow* record = records.numbered(number);
      const bool is_in_source = record != nullptr && !layout.is_deleted(*record);
      is_in_source ? log.append_unknown(batch.writer, number) : log.append_gone(batch.writer, number);
    }
    log.flush(batch.writer);
  }
  return counts;
}

void restore_tables(run::Batch& batch, int64_t to_batch) {
  const std::vector<catalog::Dataset>& datasets = batch.view.config.datasets;
  for (const catalog::Dataset& dataset : datasets) {
    const run::TimedStep step(batch.add_step("stage", {}, dataset.name));
    step->counts = restore_records(batch, dataset, to_batch);
  }
  const run::TimedStep step(batch.add_step("survive"));
  for (const catalog::TableFormat* format : tables.all) {
    if (!format->is_versioned() || format == &tables.records) continue;
    for (const catalog::Dataset& dataset :
         std::span(datasets).first(format->traits.per_dataset ? datasets.size() : 1)) {
      if (batch.view.state_of(*format, dataset.name).filled_in == 0) continue;
      store::TableView table(batch.view, *format, dataset);
      const store::Counts counts = restore_table(table, batch.writer, to_batch, [](pg::RowView) {});
      if (format == &tables.golden && !dataset.is_child()) step->counts = counts;
    }
  }
  match::KeyIndex::roll_back(batch.view, batch.writer, to_batch);
}

// History lacks the golden rows that held an erased person's values, so those are made again from what remains.
void mend_erasures(run::Batch& batch, int64_t to_batch) {
  std::vector<GlobalId> ids;
  bool has_erasures = false;
  batch.entity.open(tables.erasures)->scan([&](const pg::StoredRow& erasure) {
    if (erasure.integer(tables.erasures.batch_id) <= to_batch) return;
    has_erasures = true;
    append(ids, pg::integers_of(erasure.values[tables.erasures.global_ids]));
  });
  if (!has_erasures) return;
  run::Steps steps(batch);
  steps.publish_waiting(std::move(ids));
  steps.forget_merge();
  steps.finish();
}

}  // namespace

void restore_entity(run::Batch& batch, int64_t to_batch) {
  restore_tables(batch, to_batch);
  mend_erasures(batch, to_batch);
}

}  // namespace er::history

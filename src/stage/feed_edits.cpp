#include "stage/feed_edits.h"

namespace er::stage {

using store::RecordState;

FeedEdits::FeedEdits(store::Edits& records, store::Output& output, const std::string& source)
    : records_(records),
      layout_(records.table().dataset),
      rejects_(records.table().view, tables.rejects, source, records.table().dataset, output),
      violations_(records.table().view, tables.violations, source, records.table().dataset, output),
      answered_(records.table().view.workspace),
      blanked_(layout_.attribute_count),
      row_(records.table().new_row()) {
  const store::View& view = records.table().view;
  if (records.table().dataset.is_child()) parents_.emplace(view, view.config.main_dataset());
}

// The table still reads as it did before the load, in the order of the keys.
void FeedEdits::drop_unanswered_rejects() {
  Sorter::Reader answered = answered_.read();
  bool has_answered = answered.next();
  rejects_.for_each([&](const pg::StoredRow& reject) {
    if (!reject[tables.rejects.source_key]) return;
    const std::string_view key = reject.text(tables.rejects.source_key);
    while (has_answered && answered.key() < key) has_answered = answered.next();
    if (!has_answered || answered.key() != key) rejects_.remove(reject);
  });
}

store::RecordNo FeedEdits::write(const Choice& choice, ArrivalStream rejected_rows, const Converter& converter) {
  const Datum key = choice.identity.values[layout_.key];
  const pg::StoredRow* stored = choice.stored;
  store::RecordNo number = stored == nullptr ? 0 : layout_.number_of(*stored);
  Arrival* version = choice.is_accepted() ? choice.row : choice.record;
  if (version == nullptr) {
    // The record keeps its last good version.
  } else if (version->is_rejected()) {
    if (stored != nullptr) change_state(*stored, RecordState::withheld, {});
    violations_.clear(key);
  } else if (version->is_delete && stored != nullptr) {
    mark_deleted(*stored, version->values[layout_.sequence]);
  } else {
    number = write_values(*version, stored);
    if (!version->findings.empty()) {
      violations_.put(
          key, [&](ArrivalVisitor list) { list(*version); }, converter);
    } else if (stored != nullptr) {
      violations_.clear(key);
    }
  }
  write_rejects(choice, rejected_rows, converter);
  return number;
}

// A record that fails today's rules is listed itself, unless a row of its key is.
void FeedEdits::write_rejects(const Choice& choice, ArrivalStream rejected_rows, const Converter& converter) {
  const Datum key = choice.identity.values[layout_.key];
  const bool is_withheld = !choice.is_accepted() && choice.record != nullptr && choice.record->is_rejected();
  if (choice.row == nullptr && !choice.is_in_source && !is_withheld) return;
  if (rejects_.has(key)) {
    answered_.add(pg::view_of(key), {});
  } else if (choice.is_accepted()) {
    return;
  }
  const auto all_rejected = [&](ArrivalVisitor list) {
    const int64_t count_before = counts_.rejected;
    const auto count_and_list = [&](const Arrival& row) {
      ++counts_.rejected;
      list(row);
    };
    rejected_rows(count_and_list);
    if (is_withheld && counts_.rejected == count_before) count_and_list(*choice.record);
  };
  rejects_.put(key, all_rejected, converter);
}

store::RecordNo FeedEdits::write_values(Arrival& arrival, const pg::StoredRow* stored) {
  pg::Row& values = arrival.values;
  values.set(layout_.state,
             CharGetDatum(static_cast<char>(arrival.is_delete ? RecordState::deleted : RecordState::active)));
  if (stored == nullptr) {
    values.set(layout_.number, Int32GetDatum(records_.draw_numbers()));
    records_.insert(values);
    if (arrival.is_delete) return layout_.number_of(values);
    ++counts_.inserted;
    note_change(values, arrival.parent_number);
    return layout_.number_of(values);
  }

  values.set(layout_.number, (*stored)[layout_.number]);
  if (records_.update(*stored, values)) {
    ++(layout_.is_deleted(*stored) ? counts_.inserted : counts_.updated);
    note_change(values, arrival.parent_number);
    if (stored->text(layout_.parent) != values.view().text(layout_.parent)) note_change(*stored);
    for (size_t i = 0; arrival.origin == Origin::source && layout_.is_active(*stored) && i < blanked_.size(); ++i) {
      if ((*stored)[i] && !values[i]) ++blanked_[i];
    }
  }
  return layout_.number_of(values);
}

bool FeedEdits::change_state(const pg::StoredRow& stored, RecordState state, pg::Value sequence) {
  row_.assign(stored);
  row_.set(layout_.state, CharGetDatum(static_cast<char>(state)));
  if (sequence) row_.set(layout_.sequence, sequence);
  records_.update(stored, row_);
  if (layout_.state_of(stored) == state) return false;
  note_change(stored);
  return true;
}

bool FeedEdits::mark_deleted(const pg::StoredRow& stored, pg::Value sequence) {
  violations_.clear(stored[layout_.key]);
  const bool changed = change_state(stored, RecordState::deleted, sequence);
  if (changed) ++counts_.deleted;
  return changed;
}

void FeedEdits::note_change(pg::RowView record, store::RecordNo parent_number) {
  if (!parents_) return changed_.to_match.push_back(layout_.number_of(record));
  if (parent_number != 0) return changed_.to_publish.push_back(parent_number);
  if (!record[layout_.parent]) return;
  if (const pg::StoredRow* parent = parents_->keyed(record.values[layout_.source], record.values[layout_.parent])) {
    changed_.to_publish.push_back(parents_->layout().number_of(*parent));
  }
}

FeedChanges FeedEdits::finish() {
  rejects_.finish();
  violations_.finish();
  return {counts_, std::move(changed_)};
}

}  // namespace er::stage

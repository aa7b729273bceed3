#include "stage/record_writer.h"

namespace er::stage {

using store::RecordState;

RecordWriter::RecordWriter(store::Batch& batch, store::Records& records, const std::string& source,
                           const store::Dataset& dataset, store::Step& step)
    : batch_(batch),
      records_(records),
      layout_(records.layout()),
      counts_(step.counts),
      rejects_(batch, Problems::Kind::rejects, source, dataset.name),
      violations_(batch, Problems::Kind::violations, source, dataset.name),
      blanked_(layout_.attribute_count),
      row_(records.new_row()) {
  if (dataset.is_child()) parents_.emplace(batch, batch.entity.main_dataset());
}

void RecordWriter::list_rejects() {
  rejects_.for_each([&](const pg::StoredRow& reject) {
    if (reject[Problems::source_key]) unanswered_.emplace(reject.text(Problems::source_key));
  });
}

void RecordWriter::drop_unanswered_rejects() {
  for (const std::string& key : std::exchange(unanswered_, {})) rejects_.clear(pg::make_text(key));
}

store::RecordNo RecordWriter::write(const Choice& choice, Datum key, const pg::StoredRow* stored,
                                    const Converter& converter) {
  store::RecordNo number = stored == nullptr ? 0 : layout_.number_of(*stored);
  const bool is_accepted = !choice.rows.empty() && !choice.rows.front()->is_rejected();
  Arrival* version = is_accepted ? choice.rows.front() : choice.record;
  std::span<const Arrival* const> rejected;
  if (!is_accepted) rejected = choice.rows;

  if (version == nullptr) {
    // The record keeps its last good version.
  } else if (version->is_rejected()) {
    if (stored != nullptr) change_state(*stored, RecordState::withheld, {});
    violations_.clear(key);
    if (rejected.empty()) rejected = {&version, 1};
  } else if (version->is_delete && stored != nullptr) {
    mark_deleted(*stored, version->values[layout_.sequence]);
  } else {
    number = write_values(*version, stored);
    if (stored != nullptr || !version->findings.empty()) violations_.put(key, {&version, 1}, converter);
  }

  const auto listed = unanswered_.find(pg::view_of(key));
  const bool is_answered = !choice.rows.empty() || choice.is_in_source || !rejected.empty();
  if (!rejected.empty() || (is_answered && listed != unanswered_.end())) rejects_.put(key, rejected, converter);
  if (is_answered && listed != unanswered_.end()) unanswered_.erase(listed);
  counts_.rejected += std::ssize(rejected);
  return number;
}

store::RecordNo RecordWriter::write_values(Arrival& arrival, const pg::StoredRow* stored) {
  pg::Row& values = arrival.values;
  values.set(layout_.state,
             CharGetDatum(static_cast<char>(arrival.is_delete ? RecordState::deleted : RecordState::active)));
  if (stored == nullptr) {
    records_.add(values);
    if (arrival.is_delete) return layout_.number_of(values);
    ++counts_.inserted;
    note_change(values, arrival.parent_number);
    return layout_.number_of(values);
  }

  values.set(layout_.number, (*stored)[layout_.number]);
  if (records_.update(*stored, values)) {
    ++(layout_.state_of(*stored) == RecordState::deleted ? counts_.inserted : counts_.updated);
    note_change(values, arrival.parent_number);
    if (stored->text(layout_.parent) != values.view().text(layout_.parent)) note_change(*stored);
    for (size_t i = 0; arrival.origin == Origin::source && layout_.is_active(*stored) && i < blanked_.size(); ++i) {
      if ((*stored)[i] && !values[i]) ++blanked_[i];
    }
  }
  return layout_.number_of(values);
}

bool RecordWriter::change_state(const pg::StoredRow& stored, RecordState state, pg::Value sequence) {
  row_.assign(stored);
  row_.set(layout_.state, CharGetDatum(static_cast<char>(state)));
  if (sequence) row_.set(layout_.sequence, sequence);
  records_.update(stored, row_);
  if (layout_.state_of(stored) == state) return false;
  note_change(stored);
  return true;
}

bool RecordWriter::mark_deleted(const pg::StoredRow& stored, pg::Value sequence) {
  violations_.clear(stored[layout_.key]);
  const bool changed = change_state(stored, RecordState::deleted, sequence);
  if (changed) ++counts_.deleted;
  return changed;
}

void RecordWriter::note_change(pg::RowView record, store::RecordNo parent_number) {
  if (!parents_) return batch_.work.to_match.push_back(layout_.number_of(record));
  if (parent_number != 0) return batch_.work.to_publish.push_back(parent_number);
  if (!record[layout_.parent]) return;
  if (const pg::StoredRow* parent = parents_->keyed(record.values[layout_.source], record.values[layout_.parent])) {
    batch_.work.to_publish.push_back(parents_->layout().number_of(*parent));
  }
}

void RecordWriter::sync() {
  rejects_.sync();
  violations_.sync();
}

}  // namespace er::stage

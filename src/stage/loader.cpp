#include "stage/loader.h"

#include "pg/names.h"

namespace er::stage {

Loader::Loader(store::Batch& batch, store::Records& records, const Feed& feed, LoadOptions options, store::Step& step)
    : batch_(batch),
      records_(records),
      layout_(records.layout()),
      feed_(feed),
      options_(std::move(options)),
      step_(step),
      infers_deletes_(options_.query != nullptr && feed.is_full && feed.config.text("delete_mode") != "ignore"),
      retries_(!infers_deletes_ && options_.validates &&
               (options_.query != nullptr || options_.rules_changed || options_.retries)),
      intake_(batch, feed, options_.query, options_.rules),
      erased_(batch.entity),
      choice_(*feed.dataset, !feed.is_full) {}

bool Loader::is_erased(const Arrival& arrival) {
  return erased_.has(feed_.source,
                     feed_.dataset->is_child() ? arrival.values.view().text(layout_.parent) : arrival.key);
}

const pg::StoredRow* Loader::choose(Intake::Group group) {
  const pg::Row& values = group.front()->values;
  const pg::StoredRow* stored = records_.first(store::Records::by_key, {values[layout_.source], values[layout_.key]});
  choice_.make(group, stored == nullptr ? pg::Value() : (*stored)[layout_.sequence]);
  std::erase_if(choice_.rows, [&](const Arrival* row) { return is_erased(*row); });
  // A record that the load no longer has is about to be deleted.
  if (infers_deletes_ && !choice_.is_in_source && stored != nullptr &&
      !(cache_ && cache_->is_present(layout_.number_of(*stored)))) {
    choice_.record = nullptr;
  }
  return stored;
}

bool Loader::is_contested(const pg::StoredRow* stored) const {
  return cache_ && choice_.is_in_source && stored != nullptr && !is_second_scan_ &&
         cache_->is_present(layout_.number_of(*stored));
}

store::Versions Loader::versions_of(Intake::Group group, const pg::StoredRow* stored) const {
  Arrival* row = choice_.rows.empty() ? nullptr : choice_.rows.front();
  if (row != nullptr && row->is_delete && !row->is_rejected())
    return {.identity = row->values, .stored = stored, .deletes = true};
  return {.identity = group.front()->values, .incoming = row, .rechecked = choice_.record, .stored = stored};
}

void Loader::write(VersionsVisitor check_relations) {
  const store::StepTimer timer(step_);
  batch_.progress.begin(concat("stage ", feed_.source));
  rejects_.reset();
  writer_.emplace(batch_, records_, feed_.source, *feed_.dataset, step_).list_rejects();
  const auto write_group = [&](Intake::Group group) {
    group.front()->key.empty() ? write_keyless(group) : write_key(group, check_relations);
  };
  intake_.for_each_key(write_group);
  if (!contested_.empty()) {
    intake_.clear();
    read_contested_keys(false);
    intake_.for_each_key(write_group);
  }
  intake_.clear();

  if (cache_ && !has_keyless_) writer_->rejects().clear({});
  if (infers_deletes_) delete_absent();
  if (!options_.skips_guard) check_guard();
  writer_->sync();
  writer_.reset();
  if (cache_) {
    cache_->finish();
    cache_.reset();
  } else if (step_.counts.inserted + step_.counts.updated + step_.counts.deleted > 0 || options_.rules_changed) {
    FingerprintLog(batch_.entity, feed_.source, feed_.dataset->name).restart();
  }
}

void Loader::write_keyless(Intake::Group group) {
  std::vector<const Arrival*> rows;
  std::ranges::copy_if(group, std::back_inserter(rows), [&](const Arrival* row) { return !is_erased(*row); });
  if (feed_.is_full) {
    writer_->rejects().put({}, rows, intake_.converter());
  } else {
    writer_->rejects().add_keyless(rows, intake_.converter());
  }
  has_keyless_ = true;
  step_.counts.rejected += std::ssize(rows);
  counts_.faulty += std::ssize(rows);
  if (!rows.empty()) counts_.first_fault = rows.front()->findings.front().message;
}

void Loader::write_key(Intake::Group group, VersionsVisitor check_relations) {
  const pg::StoredRow* stored = choose(group);
  if (is_contested(stored)) {
    contested_.emplace(group.front()->key);
    return;
  }
  if (cache_ && choice_.is_in_source && stored != nullptr) cache_->mark_present(layout_.number_of(*stored));
  check_relations(versions_of(group, stored));
  // A delta's row without a place in the sequence must not let older ones in after it.
  for (Arrival* row : {choice_.rows.empty() ? nullptr : choice_.rows.front(), choice_.record}) {
    if (row != nullptr && !feed_.is_full && stored != nullptr && !row->values[layout_.sequence]) {
      row->values.set(layout_.sequence, (*stored)[layout_.sequence]);
    }
  }
  count_faults(stored);
  const Datum key = group.front()->values.view().values[layout_.key];
  const store::RecordNo number = writer_->write(choice_, key, stored, intake_.converter());
  if (cache_ && number != 0) update_cache(number, stored);
}

void Loader::count_faults(const pg::StoredRow* stored) {
  const auto count = [&](int64_t& counter, const Arrival& row) {
    ++counter;
    if (counts_.first_fault.empty())
      counts_.first_fault = concat("key ", quoted_name(row.key), ": ", row.findings.front().message);
  };
  for (const Arrival* row : choice_.rows) {
    if (row->origin != Origin::source || !(row->has_bad_value || row->is_rejected())) continue;
    count(counts_.faulty, *row);
    if (!row->is_rejected()) ++batch_.bad_value_count;
  }

  const Arrival* record = choice_.record;
  if (choice_.is_in_source || record == nullptr || !record->is_rejected() || stored == nullptr ||
      !layout_.is_active(*stored) || (!choice_.rows.empty() && !choice_.rows.front()->is_rejected())) {
    return;
  }
  if (!cache_ || !cache_->is_present(layout_.number_of(*stored))) {
    count(counts_.withheld, *record);
  } else if (!record->has_bad_value) {  // its row is in the load, unchanged; one with a bad value has been counted
    count(counts_.faulty, *record);
  }
}

void Loader::update_cache(store::RecordNo number, const pg::StoredRow* stored) {
  const Arrival* row = choice_.rows.empty() ? nullptr : choice_.rows.front();
  if (row != nullptr && row->origin == Origin::source && !row->is_rejected()) {
    using enum FingerprintCache::Tag;
    cache_->mark_present(number);
    cache_->remember(number, row->fingerprint,
                     row->is_delete       ? marks_delete
                     : row->has_bad_value ? holds_bad_value
                                          : plain);
  } else if (row != nullptr || stored == nullptr || (choice_.record != nullptr && choice_.record->is_rejected())) {
    cache_->distrust(number);
  }
}

void Loader::delete_absent() {
  pg::Arena memory;
  for (const store::RecordNo number : cache_->take_absent()) {
    const pg::AllocateIn scope(memory);
    const pg::StoredRow* record = records_.numbered(number);
    if (record != nullptr && writer_->mark_deleted(*record)) ++counts_.absent;
    memory.reset();
  }
  writer_->drop_unanswered_rejects();
}

// The records are not synced yet, so they still read as before the load.
void Loader::check_guard() {
  std::optional<int64_t> record_count;
  if (cache_ && counts_.usable > 0) record_count = cache_->record_count();
  const auto count_records = [&] {
    if (record_count) return *record_count;
    int64_t count = 0;
    records_.find(store::Records::by_key, {pg::make_text(feed_.source)},
                  [&](const pg::StoredRow& record) { count += layout_.is_active(record) ? 1 : 0; });
    return *(record_count = count);
  };
  counts_.blanked = writer_->blanked();
  LoadGuard{.subject = feed_.description(),
            .how_to_skip = concat("skip_guard => ", pg::literal(pg::identifier(feed_.source))),
            .is_full = feed_.is_full && options_.query != nullptr,
            .max_deleted = feed_.config.real("max_deleted"),
            .max_rejected = feed_.config.real("max_rejected"),
            .attributes = pg::names_of(feed_.dataset->attributes)}
      .check(counts_, count_records);
}

void retire_feed(store::Batch& batch, store::Records& records, const std::string& source, const store::Dataset& dataset,
                 store::Step& step) {
  const store::StepTimer timer(step);
  RecordWriter writer(batch, records, source, dataset, step);
  records.find(store::Records::by_key, {pg::make_text(source)},
               [&](const pg::StoredRow& record) { writer.mark_deleted(record); });
  writer.rejects().clear_all();
  writer.sync();
  FingerprintLog(batch.entity, source, dataset.name).restart();
}

}  // namespace er::stage

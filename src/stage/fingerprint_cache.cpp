#include "stage/fingerprint_cache.h"

#include "base/bytes.h"

namespace er::stage {
namespace {

const auto& format = catalog::tables.fingerprints;
constexpr size_t entries_in_a_chunk = 390;  // so that a row fits a page

// Entries that are no fingerprints.
constexpr Hash128 unknown_mark{0, 0};
constexpr Hash128 gone_mark{0, 1};

Fingerprinted entry_of(store::RecordNo record, const Hash128& fingerprint, uint32_t tag = 0) {
  return {fingerprint, static_cast<uint32_t>(record), tag};
}

}  // namespace

// A chunk's position is the log's length after it, negated, so that the index gives the newest first.
FingerprintLog::FingerprintLog(const store::View& view, const std::string& source, const std::string& dataset)
    : records_(view.state_of(catalog::tables.records, dataset)),
      table_(view.entity.open(format)),
      chunks_(*table_, format.indexes[format.by_feed].columns),
      source_(pg::make_text(source)),
      dataset_(pg::make_text(dataset)) {
  if (const pg::StoredRow* newest = chunks_.first({source_, dataset_})) {
    stamp_ = newest->text(format.stamp);
    length_ = static_cast<size_t>(std::max<int64_t>(0, -std::max(newest->integer(format.position), -INT64_MAX)));
  }
}

pg::TableWriter& FingerprintLog::writer(store::Output& output) {
  const pg::AllocateIn own(memory_);
  if (!writer_) writer_ = output.open_cache(*table_);
  return *writer_;
}

void FingerprintLog::restart(store::Output& output, std::string stamp) {
  chunks_.find({source_, dataset_}, [&](const pg::StoredRow& chunk) { writer(output).remove(chunk.place); });
  table_->see_own_writes();
  stamp_ = std::move(stamp);
  length_ = 0;
}

void FingerprintLog::append(store::Output& output, const Fingerprinted& entry) {
  chunk_.push_back(entry);
  ++length_;
  if (chunk_.size() == entries_in_a_chunk) write_chunk(output);
}

void FingerprintLog::append_unknown(store::Output& output, store::RecordNo record) {
  append(output, entry_of(record, unknown_mark));
}
void FingerprintLog::append_gone(store::Output& output, store::RecordNo record) {
  append(output, entry_of(record, gone_mark));
}

void FingerprintLog::write_chunk(store::Output& output) {
  const pg::ScratchMemory scratch;
  pg::Row row = table_->new_row();
  row.set(format.source_name, source_);
  row.set(format.dataset, dataset_);
  row.set(format.position, Int64GetDatum(-static_cast<int64_t>(length_)));
  row.set(format.stamp, pg::make_text(stamp_));
  row.set(format.entries, catalog::make_chunk(bytes_of_all<Fingerprinted>(chunk_)));
  writer(output).insert(row);
  chunk_.clear();
}

void FingerprintLog::flush(store::Output& output) {
  if (!chunk_.empty()) write_chunk(output);
  if (!writer_) return;
  writer_->flush();
  table_->see_own_writes();
}

void FingerprintLog::forget(store::Output& output, std::vector<store::RecordNo> records) {
  std::ranges::sort(records);
  pg::Row row = table_->new_row();
  chunks_.find({source_, dataset_}, [&](const pg::StoredRow& chunk) {
    const std::string_view bytes = catalog::bytes_in_chunk(chunk.text(format.entries));
    std::string kept;
    for (size_t at = 0; at + sizeof(Fingerprinted) <= bytes.size(); at += sizeof(Fingerprinted)) {
      const auto record = static_cast<store::RecordNo>(load<Fingerprinted>(bytes, at).row);
      if (!std::ranges::binary_search(records, record)) kept += bytes.substr(at, sizeof(Fingerprinted));
    }
    if (kept.size() == bytes.size()) return;
    row.assign(chunk);
    row.set(format.entries, catalog::make_chunk(kept));
    writer(output).update(chunk.place, row);
  });
  flush(output);
}

void FingerprintLog::read(FunctionRef<void(std::span<const Fingerprinted>)> known,
                          FunctionRef<void(store::RecordNo)> unknown) {
  RowMarks is_settled;
  size_t count = 0;
  std::vector<Fingerprinted> block;
  chunks_.find({source_, dataset_}, [&](const pg::StoredRow& chunk) {
    const std::string_view bytes = catalog::bytes_in_chunk(chunk.text(format.entries));
    for (size_t i = bytes.size() / sizeof(Fingerprinted); i-- > 0;) {
      const auto entry = load<Fingerprinted>(bytes, i * sizeof(Fingerprinted));
      if (++count > length_ || entry.row == 0 || static_cast<store::RecordNo>(entry.row) > records_.last_record_no)
        throw catalog::damage(
            concat("er_fingerprints does not fit the records of source ", quoted_name(pg::view_of(source_))));
      if (is_settled.has(entry.row)) continue;
      is_settled.add(entry.row);
      const Hash128 fingerprint = entry.fingerprint;
      if (fingerprint == unknown_mark) {
        unknown(static_cast<store::RecordNo>(entry.row));
      } else if (fingerprint != gone_mark) {
        block.push_back(entry);
      }
    }
    known(block);
    block.clear();
  });
}

FingerprintCache::FingerprintCache(store::Records& records, const std::string& source, std::string stamp,
                                   bool is_trusted)
    : records_(records),
      log_(records.view, source, records.dataset.name),
      stamp_(std::move(stamp)),
      ignores_log_(!is_trusted || log_.stamp() != stamp_) {
  if (!ignores_log_) {
    read_log();
    return;
  }
  const store::RecordLayout& layout = records.layout();
  records.for_each_of(source, [&](const pg::StoredRow& record) {
    if (layout.is_deleted(record)) return;
    has_entry_.add(unknown_.emplace_back(layout.number_of(record)));
  });
  record_count_ = unknown_.size();
  std::ranges::sort(unknown_);
}

void FingerprintCache::read_log() {
  known_ = FingerprintSet();  // frees the old one first
  known_ = FingerprintSet(std::min<size_t>(log_.length(), records_.last_number()));
  unknown_.clear();
  record_count_ = 0;
  log_.read(
      [&](std::span<const Fingerprinted> block) {
        for (const Fingerprinted& entry : block) known_.prefetch(entry.fingerprint);
        for (const Fingerprinted& entry : block) {
          known_.insert(entry);
          has_entry_.add(entry.row);
          if (entry.tag != marks_delete) ++record_count_;
        }
      },
      [&](store::RecordNo record) {
        unknown_.push_back(record);
        has_entry_.add(record);
      });
  record_count_ += unknown_.size();
  std::ranges::sort(unknown_);
}

store::Output& FingerprintCache::output() const {
  Assert(output_ != nullptr);
  return *output_;
}

void FingerprintCache::start_update(store::Output& output) {
  output_ = &output;
  if (ignores_log_) rewrite_log();
}

void FingerprintCache::rewrite_log() {
  log_.restart(output(), stamp_);
  known_.for_each([&](const Fingerprinted& entry) { log_.append(output(), entry); });
  for (const store::RecordNo record : unknown_) log_.append_unknown(output(), record);
  log_.flush(output());
}

void FingerprintCache::remember(store::RecordNo record, const Hash128& fingerprint, Tag tag) {
  const Fingerprinted* known = known_.find(fingerprint);
  if (known != nullptr && known->row == static_cast<uint32_t>(record) && known->tag == tag) return;
  log_.append(output(), entry_of(record, fingerprint, tag));
  if (!has_entry_.has(record)) ++added_count_;
}

void FingerprintCache::distrust(store::RecordNo record) {
  if (!std::ranges::binary_search(unknown_, record)) log_.append_unknown(output(), record);
}

std::vector<store::RecordNo> FingerprintCache::absent() const {
  std::vector<store::RecordNo> absent;
  known_.for_each([&](const Fingerprinted& entry) {
    if (!present_.has(entry.row)) absent.push_back(static_cast<store::RecordNo>(entry.row));
  });
  std::ranges::copy_if(unknown_, std::back_inserter(absent),
                       [&](store::RecordNo record) { return !present_.has(record); });
  std::ranges::sort(absent);
  return absent;
}

std::vector<store::RecordNo> FingerprintCache::take_absent() {
  std::vector<store::RecordNo> gone = absent();
  for (const store::RecordNo record : gone) log_.append_gone(output(), record);
  absent_count_ = gone.size();
  return gone;
}

// Rewriting when a third of the log is outdated keeps both the reading and the writing in proportion.
void FingerprintCache::finish_update() {
  log_.flush(output());
  const size_t current = known_.size() + unknown_.size() + added_count_ - absent_count_;
  if (log_.length() <= current + current / 2) return;
  read_log();
  rewrite_log();
}

}  // namespace er::stage

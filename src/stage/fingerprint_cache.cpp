#include "stage/fingerprint_cache.h"

#include <array>

#include "base/bytes.h"

namespace er::stage {
namespace {

enum LogColumn : size_t { source_name, dataset_name, position, stamp_text, entries };
constexpr std::array<size_t, 3> log_index{source_name, dataset_name, position};
constexpr size_t entries_in_a_chunk = 390;  // so that a row fits a page

// Entries that are no fingerprints.
constexpr Hash128 unknown_mark{0, 0};
constexpr Hash128 gone_mark{0, 1};

Fingerprinted entry_of(store::RecordNo record, const Hash128& fingerprint, uint32_t tag = 0) {
  return {fingerprint, static_cast<uint32_t>(record), tag};
}

}  // namespace

// A chunk's position is the log's length after it, negated, so that the index gives the newest first.
FingerprintLog::FingerprintLog(const store::Entity& entity, const std::string& source, const std::string& dataset)
    : table_(entity.open("er_fingerprints", {{"source_name", TEXTOID},
                                             {"dataset", TEXTOID},
                                             {"position", INT8OID},
                                             {"stamp", TEXTOID},
                                             {"entries", BYTEAOID}})),
      chunks_(*table_, log_index),
      source_(pg::make_text(source)),
      dataset_(pg::make_text(dataset)) {
  if (const pg::StoredRow* newest = chunks_.first({source_, dataset_})) {
    stamp_ = newest->text(stamp_text);
    length_ = static_cast<size_t>(std::max<int64_t>(0, -newest->integer(position)));
  }
}

pg::TableWriter& FingerprintLog::writer() {
  const pg::AllocateIn own(memory_);
  if (!writer_) writer_ = pg::TableWriter::open(*table_);
  return *writer_;
}

void FingerprintLog::restart(std::string stamp) {
  chunks_.find({source_, dataset_}, [&](const pg::StoredRow& chunk) { writer().remove(chunk.place); });
  table_->see_own_writes();
  stamp_ = std::move(stamp);
  length_ = 0;
}

void FingerprintLog::append(const Fingerprinted& entry) {
  chunk_.push_back(entry);
  ++length_;
  if (chunk_.size() == entries_in_a_chunk) write_chunk();
}

void FingerprintLog::append_unknown(store::RecordNo record) { append(entry_of(record, unknown_mark)); }
void FingerprintLog::append_gone(store::RecordNo record) { append(entry_of(record, gone_mark)); }

void FingerprintLog::write_chunk() {
  const pg::Arena memory;
  const pg::AllocateIn scope(memory);
  pg::Row row = table_->new_row();
  row.set(source_name, source_);
  row.set(dataset_name, dataset_);
  row.set(position, Int64GetDatum(-static_cast<int64_t>(length_)));
  row.set(stamp_text, pg::make_text(stamp_));
  row.set(entries, catalog::make_chunk(bytes_of_all<Fingerprinted>(chunk_)));
  writer().insert(row);
  chunk_.clear();
}

void FingerprintLog::flush() {
  if (!chunk_.empty()) write_chunk();
  if (!writer_) return;
  writer_->flush();
  table_->see_own_writes();
}

void FingerprintLog::forget(std::vector<store::RecordNo> records) {
  std::ranges::sort(records);
  pg::Row row = table_->new_row();
  chunks_.find({source_, dataset_}, [&](const pg::StoredRow& chunk) {
    const std::string_view bytes = catalog::bytes_in_chunk(chunk.text(entries));
    std::string kept;
    for (size_t at = 0; at + sizeof(Fingerprinted) <= bytes.size(); at += sizeof(Fingerprinted)) {
      const auto record = static_cast<store::RecordNo>(load<Fingerprinted>(bytes, at).row);
      if (!std::ranges::binary_search(records, record)) kept += bytes.substr(at, sizeof(Fingerprinted));
    }
    if (kept.size() == bytes.size()) return;
    row.assign(chunk);
    row.set(entries, catalog::make_chunk(kept));
    writer().update(chunk.place, row);
  });
}

void FingerprintLog::read(FunctionRef<void(std::span<const Fingerprinted>)> known,
                          FunctionRef<void(store::RecordNo)> unknown) {
  RowMarks is_settled;
  std::vector<Fingerprinted> block;
  chunks_.find({source_, dataset_}, [&](const pg::StoredRow& chunk) {
    const std::string_view bytes = catalog::bytes_in_chunk(chunk.text(entries));
    for (size_t i = bytes.size() / sizeof(Fingerprinted); i-- > 0;) {
      const auto entry = load<Fingerprinted>(bytes, i * sizeof(Fingerprinted));
      if (entry.row == 0 || is_settled.has(entry.row)) continue;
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

FingerprintCache::FingerprintCache(const store::Entity& entity, store::Records& records, const std::string& source,
                                   const std::string& dataset, const std::string& stamp, bool is_trusted)
    : records_(records), log_(entity, source, dataset) {
  if (!is_trusted || log_.stamp() != stamp) {
    log_.restart(stamp);
    const store::RecordLayout& layout = records.layout();
    records.find(store::Records::by_key, {pg::make_text(source)}, [&](const pg::StoredRow& record) {
      if (layout.state_of(record) != store::RecordState::deleted) log_.append_unknown(layout.number_of(record));
    });
    log_.flush();
  }
  load();
}

void FingerprintCache::load() {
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

void FingerprintCache::remember(store::RecordNo record, const Hash128& fingerprint, Tag tag) {
  const Fingerprinted* known = known_.find(fingerprint);
  if (known != nullptr && known->row == static_cast<uint32_t>(record) && known->tag == tag) return;
  log_.append(entry_of(record, fingerprint, tag));
  if (!has_entry_.has(record)) ++added_count_;
}

void FingerprintCache::distrust(store::RecordNo record) {
  if (!std::ranges::binary_search(unknown_, record)) log_.append_unknown(record);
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
  for (const store::RecordNo record : gone) log_.append_gone(record);
  absent_count_ = gone.size();
  return gone;
}

// Rewriting when a third of the log is outdated keeps both the reading and the writing in proportion.
void FingerprintCache::finish() {
  log_.flush();
  const size_t current = known_.size() + unknown_.size() + added_count_ - absent_count_;
  if (log_.length() <= current + current / 2) return;
  load();
  log_.restart(log_.stamp());
  known_.for_each([&](const Fingerprinted& entry) { log_.append(entry); });
  for (const store::RecordNo record : unknown_) log_.append_unknown(record);
  log_.flush();
}

}  // namespace er::stage

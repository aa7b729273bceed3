#pragma once

#include <memory>
#include <string>
#include <vector>

#include "pg/lookup.h"
#include "pg/table_writer.h"
#include "stage/fingerprint_set.h"
#include "store/records.h"

namespace er::stage {

// A feed's fingerprints as they are stored: a log of packed entries, in which the newest for each record counts.
class FingerprintLog {
 public:
  FingerprintLog(const store::Entity& entity, const std::string& source, const std::string& dataset);

  // Of what the entries depend on. Empty if there is no log.
  const std::string& stamp() const { return stamp_; }
  size_t length() const { return length_; }

  // Empties it. With a stamp, a new log begins.
  void restart(std::string stamp = {});

  void append(const Fingerprinted& entry);

  // The record has no row that could be skipped: it must be compared by its values, or is no longer in the source.
  void append_unknown(store::RecordNo record);
  void append_gone(store::RecordNo record);
  void flush();

  // Leaves no trace of the records.
  void forget(std::vector<store::RecordNo> records);

  void read(FunctionRef<void(std::span<const Fingerprinted>)> known, FunctionRef<void(store::RecordNo)> unknown);

 private:
  pg::TableWriter& writer();
  void write_chunk();

  pg::Arena memory_;
  std::unique_ptr<pg::Table> table_;
  pg::Lookup chunks_;
  std::unique_ptr<pg::TableWriter> writer_;
  Datum source_;
  Datum dataset_;
  std::string stamp_;
  size_t length_ = 0;
  std::vector<Fingerprinted> chunk_;
};

// What a full load knows of the last one: a fingerprint, or at least an entry, for each record that is not deleted.
class FingerprintCache {
 public:
  enum Tag : uint32_t { plain, holds_bad_value, marks_delete };

  // A log with another stamp is started again from the records. So is one that is not trusted.
  FingerprintCache(const store::Entity& entity, store::Records& records, const std::string& source,
                   const std::string& dataset, const std::string& stamp, bool is_trusted);

  size_t record_count() const { return record_count_; }
  const Fingerprinted* find(const Hash128& fingerprint) const {
    return is_hidden_ ? nullptr : known_.find(fingerprint);
  }

  // From now on `find` finds nothing, so every row is compared by its values. The log stays as it is.
  void hide_fingerprints() { is_hidden_ = true; }

  void mark_present(store::RecordNo record) { present_.add(record); }
  bool is_present(store::RecordNo record) const { return present_.has(record); }

  void remember(store::RecordNo record, const Hash128& fingerprint, Tag tag);
  void distrust(store::RecordNo record);

  // The records that were not marked present, in order.
  std::vector<store::RecordNo> absent() const;

  // The same, and they leave the cache.
  std::vector<store::RecordNo> take_absent();

  void finish();

 private:
  void load();

  const store::Records& records_;
  FingerprintLog log_;
  FingerprintSet known_;
  std::vector<store::RecordNo> unknown_;  // sorted
  size_t record_count_ = 0;
  size_t added_count_ = 0;
  size_t absent_count_ = 0;
  bool is_hidden_ = false;
  RowMarks has_entry_;
  RowMarks present_;
};

}  // namespace er::stage

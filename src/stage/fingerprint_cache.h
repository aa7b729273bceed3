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
  FingerprintLog(const store::View& view, const std::string& source, const std::string& dataset);

  // It stands for what the entries depend on, and is empty if there is no log.
  const std::string& stamp() const { return stamp_; }
  size_t length() const { return length_; }

  // Gives the newest entry of each record. Fails if the log is damaged.
  void read(FunctionRef<void(std::span<const Fingerprinted>)> known, FunctionRef<void(store::RecordNo)> unknown);

  // Empties it. With a stamp, a new log begins.
  void restart(store::Output& output, std::string stamp = {});

  void append(store::Output& output, const Fingerprinted& entry);
  void append_unknown(store::Output& output, store::RecordNo record);  // its row must be compared by its values
  void append_gone(store::Output& output, store::RecordNo record);     // it is no longer in the source
  void flush(store::Output& output);                                   // must follow the last of those

  // Leaves no trace of the records.
  void forget(store::Output& output, std::vector<store::RecordNo> records);

 private:
  pg::TableWriter& writer(store::Output& output);
  void write_chunk(store::Output& output);

  const store::View::TableState& records_;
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

  // If the log has another stamp, or is not trusted, the cache lists the stored records without their fingerprints.
  FingerprintCache(store::Records& records, const std::string& source, std::string stamp, bool is_trusted);

  size_t record_count() const { return record_count_; }
  const Fingerprinted* find(const Hash128& fingerprint) const {
    return is_hidden_ ? nullptr : known_.find(fingerprint);
  }

  // From now on `find` finds nothing, so every row is compared by its values. The log stays as it is.
  void hide_fingerprints() { is_hidden_ = true; }

  void mark_present(store::RecordNo record) { present_.add(record); }
  bool is_present(store::RecordNo record) const { return present_.has(record); }

  // The records that were not marked present, in order.
  std::vector<store::RecordNo> absent() const;

  // A load changes the log through these, between start_update and finish_update.
  void start_update(store::Output& output);
  void remember(store::RecordNo record, const Hash128& fingerprint, Tag tag);
  void distrust(store::RecordNo record);
  std::vector<store::RecordNo> take_absent();
  void finish_update();

 private:
  void read_log();
  void rewrite_log();
  store::Output& output() const;

  const store::Records& records_;
  FingerprintLog log_;
  std::string stamp_;
  bool ignores_log_;
  store::Output* output_ = nullptr;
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

#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/hash.h"
#include "pg/lookup.h"
#include "pg/table_writer.h"
#include "store/batch.h"

namespace er::match {

// A cache that finds the records that have a match key. It may name too many, never too few: entries are only ever
// added, so callers check each candidate against its values, and a rollback leaves the index valid unless it goes back
// past the batch that built it. Keys hold no OID, so it survives a dump.
//
// An entry is 8 bytes: the top of the key's hash, and a record number. Entries are sorted within a segment, and packed
// into chunks by their first bits. The first segments are built whole; each batch adds a small one, and those are
// merged as in a binary counter.
class KeyIndex {
 public:
  KeyIndex(store::Batch& batch, std::string rules_stamp);

  // False too when it has grown so stale that building it again pays.
  bool is_usable() const;

  // Whether it has the right stamp, and holds just the entries that were written. This reads all of it.
  bool is_intact() const;

  // Not intact, though no rollback has emptied it.
  bool is_void() const { return is_lost_ || (!segments_.empty() && !is_intact()); }

  // Sorted, without repeats. Valid until the next call.
  const std::vector<store::RecordNo>& candidates(const Hash128& key);

  void add(const Hash128& key, store::RecordNo record);
  void store_added();

  // Replaces all with `count` entries, which must come in the order of their keys. More such series may follow.
  void begin_rebuild(size_t count);
  void begin_series(size_t count);
  void append(const Hash128& key, store::RecordNo record);
  void end_rebuild();

  // Drops an index that was built after that batch.
  static void roll_back(store::Batch& batch, int64_t to_batch);

 private:
  using Entry = uint64_t;
  struct Segment {
    int32_t number;
    int32_t chunk_bits;
    int64_t size;
    int64_t built_in;
    uint64_t checksum = 0;  // the sum of the hashes of its rows
  };

  static int32_t chunk_of(const Segment& segment, Entry entry);
  static void append_entries(pg::RowView row, std::vector<Entry>& entries);
  bool is_added(const Segment& segment) const { return segment.built_in != segments_.front().built_in; }
  void clear();
  const std::vector<Entry>& chunk(const Segment& segment, int32_t number);
  void take_back_last_segment();
  void begin_segment(size_t count);
  void append(Entry entry);
  void write_chunk();
  void write_row(int32_t segment, int32_t chunk, std::string_view bytes);
  void end_segment();
  pg::TableWriter& writer();

  store::Batch& batch_;
  pg::Arena memory_;
  std::string stamp_;
  std::unique_ptr<pg::Table> table_;
  pg::Lookup chunks_;
  std::unique_ptr<pg::TableWriter> writer_;
  std::vector<Segment> segments_;
  bool is_lost_;
  bool has_stamp_ = false;
  boost::unordered_flat_map<int64_t, std::vector<Entry>> read_chunks_;
  size_t read_bytes_ = 0;
  std::vector<store::RecordNo> candidates_;
  std::vector<Entry> added_;
  std::vector<Entry> open_chunk_;
};

}  // namespace er::match

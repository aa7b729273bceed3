#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <deque>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "base/hash.h"
#include "base/spool.h"
#include "store/output.h"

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
  using Entry = uint64_t;
  using Content = std::deque<Spool<Entry>>;  // series of entries, each in the order of its keys

  static Entry entry_of(const Hash128& key, store::RecordNo record);

  KeyIndex(const store::View& view, std::string rules_stamp);

  // False too when it has grown so stale that building it again pays.
  bool is_usable() const;

  // Whether it has the right stamp, and holds just the entries that were written. This reads all of it.
  bool is_intact() const;

  // Whether it is lost or damaged. An index that a rollback has emptied is neither.
  bool is_void() const { return is_lost_ || (!segments_.empty() && !is_intact()); }

  // The records that it, or the sorted `unstored` entries, name for the key: sorted, and valid until the next call.
  const std::vector<store::RecordNo>& candidates(const Hash128& key, std::span<const Entry> unstored = {});

  void store_more(store::Output& output, std::vector<Entry> entries);
  void store_anew(store::Output& output, Content content);

  // Empties an index that was built after that batch.
  static void roll_back(const store::View& view, store::Output& output, int64_t to_batch);

 private:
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
  const std::vector<Entry>& chunk(const Segment& segment, int32_t number);
  void write_segment(pg::TableWriter& writer, Spool<Entry>& entries);
  void write_row(pg::TableWriter& writer, int32_t segment, int32_t chunk, std::string_view bytes);
  void write_directory(pg::TableWriter& writer);

  const store::View& view_;
  std::string stamp_;
  std::unique_ptr<pg::Table> table_;
  pg::Lookup chunks_;
  std::vector<Segment> segments_;
  bool is_lost_;
  bool has_stamp_ = false;
  boost::unordered_flat_map<int64_t, std::vector<Entry>> read_chunks_;
  size_t read_bytes_ = 0;
  std::vector<store::RecordNo> candidates_;
};

}  // namespace er::match

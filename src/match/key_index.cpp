#include "match/key_index.h"

#include <array>
#include <bit>

#include "base/bytes.h"
#include "base/vectors.h"

namespace er::match {
namespace {

enum IndexColumn : size_t { segment_no, chunk_no, content };
constexpr std::array<size_t, 2> chunk_index{segment_no, chunk_no};

// This segment's one row lists the others, after the stamp.
constexpr int32_t directory = -1;

constexpr int record_bits = 30;
constexpr uint64_t record_mask = (uint64_t{1} << record_bits) - 1;
constexpr size_t usual_chunk_size = 256;
constexpr size_t largest_chunk_size = 1000;  // so that a row fits a page

uint64_t entry_of(const Hash128& key, store::RecordNo record) {
  return (key.high & ~record_mask) | static_cast<uint64_t>(record);
}

uint64_t hash_of_row(int64_t segment, int64_t chunk, std::string_view entries) {
  return hash64(entries, segment << 32 | chunk);
}

}  // namespace

KeyIndex::KeyIndex(store::Batch& batch, std::string rules_stamp)
    : batch_(batch),
      stamp_(std::move(rules_stamp)),
      table_(batch.entity.open("er_key_index", {{"segment", INT4OID}, {"chunk", INT4OID}, {"content", BYTEAOID}})),
      chunks_(*table_, chunk_index) {
  const pg::StoredRow* row = chunks_.first({Int32GetDatum(directory)});
  is_lost_ = row == nullptr;
  if (is_lost_) return;
  const std::string_view listing = catalog::bytes_in_chunk(row->text(content));
  const size_t stamp_end = listing.find('\0');
  if (stamp_end == std::string_view::npos) return;
  has_stamp_ = listing.substr(0, stamp_end) == stamp_;
  for (size_t at = stamp_end + 1; at + sizeof(Segment) <= listing.size(); at += sizeof(Segment)) {
    segments_.push_back(load<Segment>(listing, at));
  }
}

bool KeyIndex::is_usable() const {
  if (!has_stamp_ || segments_.empty()) return false;
  int64_t built = 0;
  int64_t added = 0;
  for (const Segment& segment : segments_) (is_added(segment) ? added : built) += segment.size;
  return added <= built / 2 + static_cast<int64_t>(usual_chunk_size);
}

bool KeyIndex::is_intact() const {
  uint64_t difference = 0;
  for (const Segment& segment : segments_) difference += segment.checksum;
  table_->scan([&](const pg::StoredRow& row) {
    if (row.integer(segment_no) != directory)
      difference -=
          hash_of_row(row.integer(segment_no), row.integer(chunk_no), catalog::bytes_in_chunk(row.text(content)));
  });
  return has_stamp_ && !segments_.empty() && difference == 0;
}

int32_t KeyIndex::chunk_of(const Segment& segment, Entry entry) {
  return static_cast<int32_t>((entry >> 32) >> (32 - std::clamp(segment.chunk_bits, 0, 31)));
}

const std::vector<KeyIndex::Entry>& KeyIndex::chunk(const Segment& segment, int32_t number) {
  if (read_bytes_ > batch_.workspace.memory_limit / 8) {
    read_chunks_.clear();
    read_bytes_ = 0;
  }
  const auto [found, is_new] = read_chunks_.try_emplace(int64_t{segment.number} << 32 | number);
  std::vector<Entry>& entries = found->second;
  if (!is_new) return entries;
  size_t row_count = 0;
  chunks_.find({Int32GetDatum(segment.number), Int32GetDatum(number)}, [&](const pg::StoredRow& row) {
    append_entries(row, entries);
    ++row_count;
  });
  if (row_count > 1) std::ranges::sort(entries);  // the rows of a chunk may come in any order
  read_bytes_ += entries.size() * sizeof(Entry);
  return entries;
}

void KeyIndex::append_entries(pg::RowView row, std::vector<Entry>& entries) {
  const std::string_view bytes = catalog::bytes_in_chunk(row.text(content));
  const size_t count = bytes.size() / sizeof(Entry);
  entries.resize(entries.size() + count);
  std::ranges::copy(bytes.substr(0, count * sizeof(Entry)),
                    reinterpret_cast<char*>(entries.data() + entries.size() - count));
}

const std::vector<store::RecordNo>& KeyIndex::candidates(const Hash128& key) {
  const Entry wanted = entry_of(key, 0);
  candidates_.clear();
  for (const Segment& segment : segments_) {
    if (segment.size == 0) continue;
    const std::vector<Entry>& entries = chunk(segment, chunk_of(segment, wanted));
    for (auto entry = std::ranges::lower_bound(entries, wanted);
         entry != entries.end() && (*entry & ~record_mask) == wanted; ++entry) {
      candidates_.push_back(static_cast<store::RecordNo>(*entry & record_mask));
    }
  }
  sort_and_drop_repeats(candidates_);
  return candidates_;
}

void KeyIndex::add(const Hash128& key, store::RecordNo record) { added_.push_back(entry_of(key, record)); }

void KeyIndex::store_added() {
  if (added_.empty()) return;
  while (is_added(segments_.back()) && segments_.back().size <= 4 * std::ssize(added_)) take_back_last_segment();
  sort_and_drop_repeats(added_);
  begin_segment(added_.size());
  for (const Entry entry : std::exchange(added_, {})) append(entry);
  end_segment();
}

void KeyIndex::take_back_last_segment() {
  chunks_.find({Int32GetDatum(segments_.back().number)}, [&](const pg::StoredRow& row) {
    append_entries(row, added_);
    writer().remove(row.place);
  });
  const int32_t number = segments_.back().number;
  boost::unordered::erase_if(read_chunks_, [&](const auto& chunk) { return chunk.first >> 32 == number; });
  segments_.pop_back();
}

void KeyIndex::clear() {
  table_->scan([&](const pg::StoredRow& row) { writer().remove(row.place); });
  table_->see_own_writes();
  segments_.clear();
  read_chunks_.clear();
}

void KeyIndex::begin_rebuild(size_t count) {
  clear();
  begin_segment(count);
}

void KeyIndex::begin_series(size_t count) {
  if (!open_chunk_.empty()) write_chunk();
  begin_segment(count);
}

void KeyIndex::append(const Hash128& key, store::RecordNo record) { append(entry_of(key, record)); }

void KeyIndex::end_rebuild() { end_segment(); }

void KeyIndex::begin_segment(size_t count) {
  segments_.push_back({.number = static_cast<int32_t>(segments_.size()),
                       .chunk_bits = static_cast<int32_t>(std::bit_width(count / usual_chunk_size)),
                       .size = 0,
                       .built_in = batch_.id});
}

void KeyIndex::append(Entry entry) {
  Segment& segment = segments_.back();
  ++segment.size;
  if (!open_chunk_.empty() && (chunk_of(segment, entry) != chunk_of(segment, open_chunk_.front()) ||
                               open_chunk_.size() == largest_chunk_size)) {
    write_chunk();
  }
  open_chunk_.push_back(entry);
}

void KeyIndex::write_chunk() {
  Segment& segment = segments_.back();
  const int32_t number = chunk_of(segment, open_chunk_.front());
  segment.checksum += hash_of_row(segment.number, number, bytes_of_all<Entry>(open_chunk_));
  write_row(segment.number, number, bytes_of_all<Entry>(open_chunk_));
  open_chunk_.clear();
}

void KeyIndex::write_row(int32_t segment, int32_t chunk, std::string_view bytes) {
  pg::Row row = table_->new_row();
  row.set(segment_no, Int32GetDatum(segment));
  row.set(chunk_no, Int32GetDatum(chunk));
  row.set(content, catalog::make_chunk(bytes));
  writer().insert(row);
  pfree(DatumGetPointer(row.values()[content]));
}

void KeyIndex::end_segment() {
  if (!open_chunk_.empty()) write_chunk();
  chunks_.find({Int32GetDatum(directory)}, [&](const pg::StoredRow& row) { writer().remove(row.place); });
  write_row(directory, 0, concat(stamp_, std::string_view("\0", 1), bytes_of_all<Segment>(segments_)));
  writer().flush();
  table_->see_own_writes();
  has_stamp_ = true;
}

pg::TableWriter& KeyIndex::writer() {
  const pg::AllocateIn own(memory_);
  if (!writer_) writer_ = pg::TableWriter::open(*table_);
  return *writer_;
}

void KeyIndex::roll_back(store::Batch& batch, int64_t to_batch) {
  KeyIndex index(batch, {});
  if (!index.segments_.empty() && index.segments_.front().built_in > to_batch) {
    index.clear();
    index.end_segment();  // so that it lists no segment, and does not look lost
  }
}

}  // namespace er::match

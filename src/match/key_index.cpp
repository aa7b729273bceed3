#include "match/key_index.h"

#include <bit>

#include "base/bytes.h"
#include "base/vectors.h"

namespace er::match {
namespace {

using store::tables;

// This segment's one row lists the others, after the stamp.
constexpr int32_t directory = -1;

constexpr int record_bits = 30;
constexpr uint64_t record_mask = (uint64_t{1} << record_bits) - 1;
constexpr size_t usual_chunk_size = 256;
constexpr size_t largest_chunk_size = 1000;  // so that a row fits a page

uint64_t hash_of_row(int64_t segment, int64_t chunk, std::string_view entries) {
  return hash64(entries, segment << 32 | chunk);
}

}  // namespace

KeyIndex::Entry KeyIndex::entry_of(const Hash128& key, store::RecordNo record) {
  return (key.high & ~record_mask) | static_cast<uint64_t>(record);
}

KeyIndex::KeyIndex(const store::View& view, std::string rules_stamp)
    : view_(view),
      stamp_(std::move(rules_stamp)),
      table_(view.entity.open(tables.key_index)),
      chunks_(*table_, tables.key_index.indexes[tables.key_index.by_chunk].columns) {
  const pg::StoredRow* row = chunks_.first({Int32GetDatum(directory)});
  is_lost_ = row == nullptr;
  if (is_lost_) return;
  const std::string_view listing = catalog::bytes_in_chunk(row->text(tables.key_index.content));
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
    const auto& table = tables.key_index;
    if (row.integer(table.segment) == directory) return;
    difference -= hash_of_row(row.integer(table.segment), row.integer(table.chunk_no),
                              catalog::bytes_in_chunk(row.text(table.content)));
  });
  return has_stamp_ && !segments_.empty() && difference == 0;
}

int32_t KeyIndex::chunk_of(const Segment& segment, Entry entry) {
  return static_cast<int32_t>((entry >> 32) >> (32 - std::clamp(segment.chunk_bits, 0, 31)));
}

const std::vector<KeyIndex::Entry>& KeyIndex::chunk(const Segment& segment, int32_t number) {
  if (read_bytes_ > view_.workspace.memory_limit / 8) {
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
  const std::string_view bytes = catalog::bytes_in_chunk(row.text(tables.key_index.content));
  const size_t count = bytes.size() / sizeof(Entry);
  entries.resize(entries.size() + count);
  std::ranges::copy(bytes.substr(0, count * sizeof(Entry)),
                    reinterpret_cast<char*>(entries.data() + entries.size() - count));
}

const std::vector<store::RecordNo>& KeyIndex::candidates(const Hash128& key, std::span<const Entry> unstored) {
  const Entry wanted = entry_of(key, 0);
  const auto search = [&](std::span<const Entry> entries) {
    for (auto entry = std::ranges::lower_bound(entries, wanted);
         entry != entries.end() && (*entry & ~record_mask) == wanted; ++entry) {
      candidates_.push_back(static_cast<store::RecordNo>(*entry & record_mask));
    }
  };
  candidates_.clear();
  search(unstored);
  for (const Segment& segment : segments_) {
    if (segment.size > 0) search(chunk(segment, chunk_of(segment, wanted)));
  }
  sort_and_drop_repeats(candidates_);
  return candidates_;
}

void KeyIndex::store_more(store::Output& output, std::vector<Entry> entries) {
  if (entries.empty()) return;
  const auto writer = output.open_cache(*table_);
  for (; is_added(segments_.back()) && segments_.back().size <= 4 * std::ssize(entries); segments_.pop_back()) {
    chunks_.find({Int32GetDatum(segments_.back().number)}, [&](const pg::StoredRow& row) {
      append_entries(row, entries);
      writer->remove(row.place);
    });
  }
  chunks_.find({Int32GetDatum(directory)}, [&](const pg::StoredRow& row) { writer->remove(row.place); });
  sort_and_drop_repeats(entries);
  Spool<Entry> series(view_.workspace);
  for (const Entry entry : entries) series.add(entry);
  write_segment(*writer, series);
  write_directory(*writer);
}

void KeyIndex::store_anew(store::Output& output, Content content) {
  const auto writer = output.open_cache(*table_);
  table_->scan([&](const pg::StoredRow& row) { writer->remove(row.place); });
  segments_.clear();
  for (; !content.empty(); content.pop_front()) write_segment(*writer, content.front());
  write_directory(*writer);
}

void KeyIndex::write_segment(pg::TableWriter& writer, Spool<Entry>& entries) {
  Segment segment{.number = static_cast<int32_t>(segments_.size()),
                  .chunk_bits = static_cast<int32_t>(std::bit_width(entries.size() / usual_chunk_size)),
                  .size = static_cast<int64_t>(entries.size()),
                  .built_in = view_.batch_id};
  std::vector<Entry> chunk;
  const auto write_chunk = [&] {
    const int32_t number = chunk_of(segment, chunk.front());
    segment.checksum += hash_of_row(segment.number, number, bytes_of_all<Entry>(chunk));
    write_row(writer, segment.number, number, bytes_of_all<Entry>(chunk));
    chunk.clear();
  };
  entries.for_each([&](Entry entry) {
    if (!chunk.empty() &&
        (chunk_of(segment, entry) != chunk_of(segment, chunk.front()) || chunk.size() == largest_chunk_size))
      write_chunk();
    chunk.push_back(entry);
  });
  if (!chunk.empty()) write_chunk();
  segments_.push_back(segment);
}

void KeyIndex::write_row(pg::TableWriter& writer, int32_t segment, int32_t chunk, std::string_view bytes) {
  pg::Row row = table_->new_row();
  row.set(tables.key_index.segment, Int32GetDatum(segment));
  row.set(tables.key_index.chunk_no, Int32GetDatum(chunk));
  row.set(tables.key_index.content, catalog::make_chunk(bytes));
  writer.insert(row);
  pfree(DatumGetPointer(row.values()[tables.key_index.content]));
}

void KeyIndex::write_directory(pg::TableWriter& writer) {
  write_row(writer, directory, 0, concat(stamp_, std::string_view("\0", 1), bytes_of_all<Segment>(segments_)));
  writer.flush();
  table_->see_own_writes();
  read_chunks_.clear();
  has_stamp_ = true;
}

void KeyIndex::roll_back(const store::View& view, store::Output& output, int64_t to_batch) {
  KeyIndex index(view, {});
  if (!index.segments_.empty() && index.segments_.front().built_in > to_batch) index.store_anew(output, {});
}

}  // namespace er::match

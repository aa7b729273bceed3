#include "base/sorter.h"

#include <algorithm>
#include <boost/sort/spreadsort/integer_sort.hpp>
#include <cstring>
#include <tuple>
#include <utility>

#include "base/bytes.h"
#include "base/interrupt.h"
#include "base/prefetch.h"

namespace er {
namespace {

constexpr size_t first_block_size = size_t{4} << 10;
constexpr size_t file_buffer_size = size_t{64} << 10;

uint64_t prefix_of(std::string_view key, size_t depth) {
  if (key.size() >= depth + 8) return load_sortable<uint64_t>(key, depth);
  uint64_t prefix = 0;
  for (size_t i = depth; i < key.size(); ++i) {
    prefix |= uint64_t{static_cast<unsigned char>(key[i])} << (56 - 8 * (i - depth));
  }
  return prefix;
}

}  // namespace

void Sorter::add(std::string_view key, std::string_view payload) {
  const Header header{static_cast<uint32_t>(key.size()), static_cast<uint32_t>(payload.size())};
  if (block_used_ + header.stored_size() > block_size_) make_room(header.stored_size());
  keys_fit_prefix_ = keys_fit_prefix_ && key.size() == sizeof(Entry::prefix);
  in_order_ = in_order_ && (entries_.empty() || row(entries_.back())->key() <= key);

  char* at = blocks_.back().get() + block_used_;
  std::memcpy(at, &header, sizeof header);
  std::ranges::copy(key, std::ranges::copy(payload, at + sizeof header).out);
  entries_.push_back(
      {prefix_of(key, 0), static_cast<uint32_t>(blocks_.size() - 1), static_cast<uint32_t>(block_used_)});
  block_used_ += header.stored_size();
  ++size_;
}

void Sorter::make_room(size_t size) {
  // The rest of the limit is for growing vectors, and for sorters that fill while others hold the memory.
  const bool crowded = workspace_.memory_used > workspace_.memory_limit / 2;
  if (crowded && memory_used_ > workspace_.memory_limit / 32) spill();

  block_size_ = std::max(size, std::clamp(block_size_ * 2, first_block_size, huge_page_size));
  const bool is_page = block_size_ == huge_page_size;
  blocks_.push_back(is_page ? workspace_.take_page() : allocate_block(block_size_));
  if (is_page) huge_pages_.push_back(blocks_.size() - 1);
  block_used_ = 0;
  const size_t grown = block_size_ + (entries_.size() - entries_counted_) * sizeof(Entry);
  entries_counted_ = entries_.size();
  memory_used_ += grown;
  workspace_.memory_used += grown;
}

void Sorter::sort() {
  if (!in_order_) sort_from(0, entries_.data(), entries_.data() + entries_.size());
  in_order_ = true;
}

// Sorts entries whose keys agree before `depth` by their next 8 bytes, then settles the ties.
void Sorter::sort_from(size_t depth, Entry* begin, Entry* end) {
  constexpr ptrdiff_t few = 8;
  constexpr size_t deepest = 256;
  boost::sort::spreadsort::integer_sort(
      begin, end, [](const Entry& entry, unsigned shift) { return entry.prefix >> shift; },
      [](const Entry& a, const Entry& b) { return a.prefix < b.prefix; });

  const auto added_first = [](const Entry& a, const Entry& b) {
    return std::tie(a.block, a.offset) < std::tie(b.block, b.offset);
  };
  const Entry* prefetched = begin;
  while (begin != end) {
    check_interrupts();
    Entry* tie_end = std::find_if(begin + 1, end, [&](const Entry& entry) { return entry.prefix != begin->prefix; });
    if (keys_fit_prefix_) {
      std::sort(std::exchange(begin, tie_end), tie_end, added_first);
      continue;
    }
    for (; prefetched != end && prefetched - begin < 2 * few; ++prefetched) {
      prefetch_memory(row(*prefetched));
    }
    const auto has_more = [&](const Entry& entry) { return row(entry)->key_size > depth + 8; };
    if (tie_end - begin > few && depth < deepest && std::any_of(begin, tie_end, has_more)) {
      for (Entry* entry = begin; entry != tie_end; ++entry) entry->prefix = prefix_of(row(*entry)->key(), depth + 8);
      sort_from(depth + 8, begin, tie_end);
    } else if (tie_end - begin > 1) {
      std::sort(begin, tie_end, [&](const Entry& a, const Entry& b) {
        check_interrupts();
        const int order = row(a)->key().compare(row(b)->key());
        return order != 0 ? order < 0 : added_first(a, b);
      });
    }
    begin = tie_end;
  }
}

// Sorted rows lie all over memory.
void Sorter::prefetch_after(size_t position) const {
  constexpr size_t ahead = 8;
  constexpr size_t cache_line = 64;
  if (position + ahead >= entries_.size()) return;
  const auto* coming = reinterpret_cast<const char*>(row(entries_[position + ahead]));
  for (size_t line = 0; line < 4; ++line) prefetch_memory(coming + line * cache_line);
}

void Sorter::spill() {
  sort();
  if (!file_) file_ = workspace_.open_spill_file();
  const uint64_t start = runs_.empty() ? 0 : runs_.back().end;
  Run run{start, start};
  std::string buffer;
  for (const Entry& entry : entries_) {
    prefetch_after(&entry - entries_.data());
    buffer.append(reinterpret_cast<const char*>(row(entry)), row(entry)->stored_size());
    if (buffer.size() < file_buffer_size && &entry != &entries_.back()) continue;
    check_interrupts();
    file_->append(buffer);
    run.end += buffer.size();
    buffer.clear();
  }
  runs_.push_back(run);
  free_memory();
}

void Sorter::free_memory() {
  for (const size_t page : std::exchange(huge_pages_, {})) workspace_.give_back(std::move(blocks_[page]));
  blocks_.clear();
  entries_ = std::vector<Entry>();
  entries_counted_ = block_size_ = block_used_ = 0;
  workspace_.memory_used -= memory_used_;
  memory_used_ = 0;
}

Sorter::Reader Sorter::read() {
  if (file_ && !entries_.empty()) spill();
  sort();
  return Reader(*this);
}

class Sorter::RunReader {
 public:
  RunReader(SpillFile& file, Run run) : file_(file), rest_(run) {}

  const Header* row() const { return reinterpret_cast<const Header*>(buffer_.data() + position_); }

  bool next() {
    if (!buffer_.empty()) position_ += row()->stored_size();
    if (position_ == buffer_.size() && rest_.start == rest_.end) return false;
    fill(sizeof(Header));
    fill(row()->stored_size());
    prefix_ = prefix_of(row()->key(), 0);
    return true;
  }

  // Earlier runs hold earlier rows, which keeps the merge stable.
  static bool comes_later(const std::unique_ptr<RunReader>& a, const std::unique_ptr<RunReader>& b) {
    if (a->prefix_ != b->prefix_) return a->prefix_ > b->prefix_;
    const int order = a->row()->key().compare(b->row()->key());
    return order != 0 ? order > 0 : a->rest_.end > b->rest_.end;
  }

 private:
  void fill(size_t needed) {
    const size_t kept = buffer_.size() - position_;
    if (kept >= needed) return;
    const size_t added = std::min<uint64_t>(std::max(needed, file_buffer_size) - kept, rest_.end - rest_.start);
    buffer_.erase(buffer_.begin(), buffer_.end() - static_cast<ptrdiff_t>(kept));
    buffer_.resize(kept + added);
    file_.read(rest_.start, {buffer_.data() + kept, added});
    rest_.start += added;
    position_ = 0;
  }

  SpillFile& file_;
  Run rest_;
  std::vector<char> buffer_;
  size_t position_ = 0;
  uint64_t prefix_ = 0;
};

Sorter::Reader::Reader(Sorter& sorter) : sorter_(sorter) {
  for (const Run& run : sorter.runs_) {
    auto reader = std::make_unique<RunReader>(*sorter.file_, run);
    if (reader->next()) heap_.push_back(std::move(reader));
  }
  std::ranges::make_heap(heap_, RunReader::comes_later);
}

Sorter::Reader::Reader(Reader&&) noexcept = default;
Sorter::Reader::~Reader() = default;

bool Sorter::Reader::next() {
  check_interrupts();
  if (sorter_.file_) return next_of_runs();
  const std::vector<Entry>& entries = sorter_.entries_;
  if (position_ == entries.size()) return false;
  sorter_.prefetch_after(position_);
  current_ = sorter_.row(entries[position_++]);
  return true;
}

bool Sorter::Reader::next_of_runs() {
  if (current_ != nullptr && !heap_.empty()) {
    std::ranges::pop_heap(heap_, RunReader::comes_later);
    if (heap_.back()->next()) {
      std::ranges::push_heap(heap_, RunReader::comes_later);
    } else {
      heap_.pop_back();
    }
  }
  if (heap_.empty()) return false;
  current_ = heap_.front()->row();
  return true;
}

}  // namespace er

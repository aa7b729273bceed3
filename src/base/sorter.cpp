#include "base/sorter.h"

#include <algorithm>
#include <array>
#include <boost/sort/spreadsort/integer_sort.hpp>
#include <cstring>
#include <string>
#include <tuple>
#include <utility>

#include "base/bytes.h"
#include "base/interrupt.h"
#include "base/parallel.h"
#include "base/prefetch.h"

namespace er {
namespace {

constexpr size_t first_page_size = size_t{4} << 10;
constexpr size_t file_buffer_size = size_t{64} << 10;

uint64_t prefix_of(std::string_view key, size_t depth) {
  if (key.size() >= depth + 8) return load_sortable<uint64_t>(key, depth);
  uint64_t prefix = 0;
  for (size_t i = depth; i < key.size(); ++i) {
    prefix |= uint64_t{static_cast<unsigned char>(key[i])} << (56 - 8 * (i - depth));
  }
  return prefix;
}

// Moves the items into about equal parts, with all ranks of one below those of the next. Returns the parts' bounds.
template <typename Item>
std::vector<Item*> divide(std::span<Item> items, size_t parts, uint64_t Item::*rank) {
  if (parts == 1 || items.empty()) return {items.data(), items.data() + items.size()};
  std::array<uint64_t, 127> sample{};
  for (size_t i = 0; i < sample.size(); ++i) sample.at(i) = items[i * items.size() / sample.size()].*rank;
  std::ranges::sort(sample);
  const uint64_t pivot = sample.at(sample.size() * (parts / 2) / parts);
  size_t low_count = 0;
  for (Item& item : items) {  // without a branch, which would be mispredicted half of the time
    const bool is_low = item.*rank < pivot;
    std::swap(item, items[low_count]);
    low_count += is_low ? 1 : 0;
  }
  std::vector<Item*> bounds = divide(items.first(low_count), parts / 2, rank);
  const std::vector<Item*> higher = divide(items.subspan(low_count), parts - parts / 2, rank);
  bounds.insert(bounds.end(), higher.begin() + 1, higher.end());
  return bounds;
}

}  // namespace

void Sorter::add(std::string_view key, std::string_view payload) {
  const Header header{static_cast<uint32_t>(key.size()), static_cast<uint32_t>(payload.size())};
  if (page_used_ + header.stored_size() > page_size_) make_room(header.stored_size());
  if (held_count_ == 0) {
    shared_size_ = key.size();
  } else {
    keys_alike_ = keys_alike_ && key.size() == last_key_.size();
    in_order_ = in_order_ && last_key_ <= key;
    shared_size_ = std::ranges::mismatch(key, last_key_.substr(0, shared_size_)).in1 - key.begin();
  }

  char* at = pages_.back().memory.get() + page_used_;
  std::memcpy(at, &header, sizeof header);
  char* key_at = std::ranges::copy(payload, at + sizeof header).out;
  last_key_ = {key_at, std::ranges::copy(key, key_at).out};
  page_used_ += header.stored_size();
  ++held_count_;
  ++size_;
}

void Sorter::make_room(size_t size) {
  // The rest of the limit is for spare pages, and for sorters that fill while others hold the memory.
  const bool crowded = workspace_.memory_used > workspace_.memory_limit / 2;
  if (crowded && memory_used_ > workspace_.memory_limit / 32) spill();

  const size_t uncounted_rows = held_count_ - (pages_.empty() ? 0 : pages_.back().first_row);
  const size_t page_size = std::max(size, std::clamp(page_size_ * 2, first_page_size, huge_page_size));
  pages_.push_back({page_size == huge_page_size ? workspace_.pages.take() : allocate_block(page_size), held_count_});
  page_size_ = page_size;
  page_used_ = 0;
  const size_t grown = page_size_ + uncounted_rows * sizeof(Entry);
  memory_used_ += grown;
  workspace_.memory_used += grown;
}

void Sorter::list_entries(size_t threads) {
  entry_memory_ = allocate_block(held_count_ * sizeof(Entry));
  entries_ = {reinterpret_cast<Entry*>(entry_memory_.get()), held_count_};
  parallel_for(threads, pages_.size(), [&](size_t page, size_t /*worker*/) {
    const size_t end = page + 1 == pages_.size() ? held_count_ : pages_[page + 1].first_row;
    Entry entry{0, static_cast<uint32_t>(page), 0};
    for (size_t i = pages_[page].first_row; i < end; ++i) {
      const Header* stored = row(entry);
      entry.prefix = prefix_of(stored->key(), shared_size_);
      entries_[i] = entry;
      entry.offset += stored->stored_size();
    }
  });
}

void Sorter::sort() {
  constexpr size_t least_for_a_thread = 20'000;
  if (entries_.size() == held_count_) return;
  const size_t threads = std::clamp<size_t>(held_count_ / least_for_a_thread, 1, workspace_.threads);
  list_entries(threads);
  if (in_order_) return;
  const std::vector<Entry*> bounds = divide(entries_, threads, &Entry::prefix);
  parallel_for(threads, bounds.size() - 1,
               [&](size_t part, size_t /*worker*/) { sort_from(shared_size_, bounds[part], bounds[part + 1]); });
}

// Sorts entries whose keys agree before `depth` by their next 8 bytes, then settles the ties.
void Sorter::sort_from(size_t depth, Entry* begin, Entry* end) const {
  constexpr ptrdiff_t few = 8;
  constexpr size_t deepest = 256;
  boost::sort::spreadsort::integer_sort(
      begin, end, [](const Entry& entry, unsigned shift) { return entry.prefix >> shift; },
      [](const Entry& a, const Entry& b) { return a.prefix < b.prefix; });

  const auto added_first = [](const Entry& a, const Entry& b) {
    return std::tie(a.page, a.offset) < std::tie(b.page, b.offset);
  };
  const bool prefixes_decide = keys_alike_ && last_key_.size() <= depth + 8;
  const Entry* prefetched = begin;
  while (begin != end) {
    Tasks::checkpoint();
    Entry* tie_end = std::find_if(begin + 1, end, [&](const Entry& entry) { return entry.prefix != begin->prefix; });
    if (prefixes_decide) {
      std::sort(std::exchange(begin, tie_end), tie_end, added_first);
      continue;
    }
    for (; prefetched != end && prefetched - begin < 2 * few; ++prefetched) {
      prefetch_memory(row(*prefetched));
    }
    const auto has_more = [&](const Entry& entry) { return row(entry)->key_size > depth + 8; };
    if (tie_end - begin > few && depth < shared_size_ + deepest && std::any_of(begin, tie_end, has_more)) {
      for (Entry* entry = begin; entry != tie_end; ++entry) entry->prefix = prefix_of(row(*entry)->key(), depth + 8);
      sort_from(depth + 8, begin, tie_end);
    } else if (tie_end - begin > 1) {
      std::sort(begin, tie_end, [&](const Entry& a, const Entry& b) {
        Tasks::checkpoint();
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
  if (position + ahead < entries_.size()) prefetch_row(row(entries_[position + ahead]));
}

// Adds a run to the end of a file and of its list of runs.
class Sorter::RunWriter {
 public:
  RunWriter(SpillFile& file, std::vector<Run>& runs) : file_(file), runs_(runs) {
    const uint64_t start = runs.empty() ? 0 : runs.back().end;
    runs.push_back({start, start});
  }

  void add(const Header* row) {
    buffer_.append(reinterpret_cast<const char*>(row), row->stored_size());
    if (buffer_.size() >= file_buffer_size) flush();
  }

  void flush() {
    check_interrupts();
    file_.append(buffer_);
    runs_.back().end += buffer_.size();
    buffer_.clear();
  }

 private:
  SpillFile& file_;
  std::vector<Run>& runs_;
  std::string buffer_;
};

void Sorter::spill() {
  sort();
  if (!file_) file_ = workspace_.open_spill_file();
  RunWriter run(*file_, runs_);
  for (const Entry& entry : entries_) {
    prefetch_after(&entry - entries_.data());
    widest_spilled_ = std::max(widest_spilled_, row(entry)->stored_size());
    run.add(row(entry));
  }
  run.flush();
  free_memory();
}

void Sorter::merge_runs(size_t at_once) {
  const std::vector<Run> all = runs_;
  std::unique_ptr<SpillFile> merged_file = workspace_.open_spill_file();
  std::vector<Run> merged;
  for (size_t first = 0; first < all.size(); first += at_once) {
    runs_.assign(all.data() + first, all.data() + std::min(first + at_once, all.size()));
    RunWriter run(*merged_file, merged);
    for (Reader reader(*this); reader.next();) run.add(reader.current_);
    run.flush();
  }
  file_ = std::move(merged_file);
  runs_ = std::move(merged);
}

void Sorter::free_memory() {
  for (Page& page : pages_) {
    if (page.memory.get_deleter().size == huge_page_size) workspace_.pages.give_back(std::move(page.memory));
  }
  pages_.clear();
  entry_memory_.reset();
  entries_ = {};
  held_count_ = page_size_ = page_used_ = 0;
  in_order_ = keys_alike_ = true;
  workspace_.memory_used -= memory_used_;
  memory_used_ = 0;
}

Sorter::Reader Sorter::read() {
  if (file_ && held_count_ > 0) spill();
  sort();
  // A reader holds a buffer, and at least one row, for each run. So too many runs are first merged into fewer.
  constexpr size_t fewest_at_once = 4;
  const size_t at_once = std::max(fewest_at_once, workspace_.memory_limit / 4 / (file_buffer_size + widest_spilled_));
  while (runs_.size() > at_once) merge_runs(at_once);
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
  const std::span<const Entry> entries = sorter_.entries_;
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

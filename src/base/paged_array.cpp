#include "base/paged_array.h"

#include <algorithm>
#include <array>
#include <utility>

#include "base/interrupt.h"

namespace er {

void PagedBytes::read(size_t offset, std::span<char> into) {
  for (size_t count = 0; !into.empty(); offset += count, into = into.subspan(count)) {
    count = std::min(into.size(), page_size - offset % page_size);
    std::copy_n(load(offset / page_size).memory.get() + offset % page_size, count, into.data());
  }
}

void PagedBytes::write(size_t offset, std::string_view bytes) {
  for (size_t count = 0; !bytes.empty(); offset += count, bytes.remove_prefix(count)) {
    Page& page = load(offset / page_size);
    count = bytes.copy(page.memory.get() + offset % page_size, page_size - offset % page_size);
    page.place = 0;
  }
}

PagedBytes::Page& PagedBytes::load(size_t number) {
  constexpr size_t fewest_pages = 16;
  if (number >= pages_.size()) pages_.resize(number + 1);
  Page& page = pages_[number];
  if (page.memory) return page;
  const bool has_room = in_memory_.size() < fewest_pages || workspace_.memory_used < workspace_.memory_limit / 4 * 3;
  std::unique_ptr<char[]> memory = has_room ? std::make_unique<char[]>(page_size) : evict();
  if (page.place != 0) file_->read(uint64_t{page.place - 1} * page_size, {memory.get(), page_size});
  page.memory = std::move(memory);
  in_memory_.push_back(static_cast<uint32_t>(number));
  workspace_.memory_used += page_size;
  return page;
}

// A spill file can only be appended to, so a changed page gets a new place.
std::unique_ptr<char[]> PagedBytes::evict() {
  check_interrupts();
  Page& page = pages_[in_memory_.front()];
  if (page.place == 0) {
    if (!file_ || file_pages_ > 4 * pages_.size()) compact_file();
    file_->append({page.memory.get(), page_size});
    page.place = ++file_pages_;
  }
  in_memory_.pop_front();
  workspace_.memory_used -= page_size;
  return std::move(page.memory);
}

// Moves to a new file, and leaves the outdated copies of pages behind.
void PagedBytes::compact_file() {
  const std::unique_ptr<SpillFile> old_file = std::exchange(file_, workspace_.open_spill_file());
  file_pages_ = 0;
  std::array<char, page_size> content{};
  for (Page& page : pages_) {
    if (page.place == 0) continue;
    check_interrupts();
    old_file->read(uint64_t{page.place - 1} * page_size, content);
    file_->append({content.data(), page_size});
    page.place = ++file_pages_;
  }
}

}  // namespace er

#include "base/blocks.h"

#include <sys/mman.h>

#include <algorithm>
#include <new>

#include "base/thread.h"

namespace er {
namespace {

size_t whole_pages(size_t size) { return (size + huge_page_size - 1) / huge_page_size * huge_page_size; }

}  // namespace

void prefer_huge_pages([[maybe_unused]] void* memory, [[maybe_unused]] size_t size) {
#ifdef MADV_HUGEPAGE
  if (std::align(huge_page_size, huge_page_size, memory, size) != nullptr) {
    madvise(memory, size - size % huge_page_size, MADV_HUGEPAGE);
  }
#endif
}

// Large blocks are mapped, not taken from malloc, which would keep them from the system once they are freed.
Block allocate_block(size_t size) {
  if (size < huge_page_size) {
    void* block = std::malloc(size);
    if (block == nullptr) throw std::bad_alloc();
    return {static_cast<char*>(block), {size}};
  }

  const size_t length = whole_pages(size);
  size_t room = length + huge_page_size;
  void* mapped = mmap(nullptr, room, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapped == MAP_FAILED) throw std::bad_alloc();
  void* start = mapped;
  auto* block = static_cast<char*>(std::align(huge_page_size, length, start, room));
  if (block != mapped) munmap(mapped, block - static_cast<char*>(mapped));
  munmap(block + length, room - length);
  prefer_huge_pages(block, size);
  return {block, {size}};
}

void PageWarmer::warm([[maybe_unused]] std::span<char> memory) {
#ifdef MADV_POPULATE_WRITE
  thread_ = try_to_start([memory](const std::stop_token& stop) {
    void* page = memory.data();
    // A page at a time, since the main thread cannot map memory during a call.
    for (size_t rest = memory.size(); !stop.stop_requested() && std::align(huge_page_size, huge_page_size, page, rest);
         rest -= huge_page_size) {
      madvise(page, huge_page_size, MADV_POPULATE_WRITE);
      page = static_cast<char*>(page) + huge_page_size;
    }
  });
#endif
}

// Fresh pages come several at a time, so that they can be warmed: never more than have been used so far.
Block PagePool::take() {
  constexpr size_t most_at_once = 16;
  if (spare_.empty()) {
    const size_t count = std::max<size_t>(1, std::min({fresh_count_, most_at_once, most_spare_ / 2}));
    spare_.reserve(most_spare_ + 1);
    char* pages = allocate_block(count * huge_page_size).release();
    for (size_t i = count; i-- > 0;) spare_.emplace_back(pages + i * huge_page_size, FreeBlock{huge_page_size});
    if (may_use_thread_ && count > 1) warmer_.warm({pages + huge_page_size, (count - 1) * huge_page_size});
    fresh_count_ += count;
  }
  Block page = std::move(spare_.back());
  spare_.pop_back();
  return page;
}

void PagePool::give_back(Block page) noexcept {
  if (spare_.size() < most_spare_) return spare_.push_back(std::move(page));
  warmer_.stop();
}

void FreeBlock::operator()(void* block) const {
  if (size < huge_page_size) return std::free(block);
  munmap(block, whole_pages(size));
}

}  // namespace er

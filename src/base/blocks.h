// Large blocks of memory. On small pages they would cost a fault for each 4 kB filled, and a TLB miss for each row
// read.
#pragma once

#include <cstddef>
#include <cstdlib>
#include <memory>
#include <span>
#include <thread>
#include <vector>

namespace er {

inline constexpr size_t huge_page_size = size_t{2} << 20;

struct FreeBlock {
  void operator()(void* block) const;

  size_t size = 0;
};
using Block = std::unique_ptr<char, FreeBlock>;

// For the whole huge pages within memory that came from elsewhere, before it is filled.
void prefer_huge_pages(void* memory, size_t size);

// Not cleared. From huge_page_size on it lies on huge pages, where the system has them.
Block allocate_block(size_t size);

// Fresh memory costs the system as much as filling it does, so another thread asks for its pages while the caller
// begins to fill it. That thread changes no content, and may be overtaken.
class PageWarmer {
 public:
  void warm(std::span<char> memory);
  void stop() { thread_ = {}; }

 private:
  std::jthread thread_;
};

// Huge pages that one user leaves to the next.
class PagePool {
 public:
  PagePool(size_t most_spare_bytes, bool may_use_thread)
      : most_spare_(most_spare_bytes / huge_page_size), may_use_thread_(may_use_thread) {}

  Block take();
  void give_back(Block page) noexcept;

 private:
  size_t most_spare_;
  bool may_use_thread_;
  size_t fresh_count_ = 0;
  std::vector<Block> spare_;
  PageWarmer warmer_;
};

// Blocks for a container, as in std::vector<T, BlockAllocator<T>>.
template <typename T>
struct BlockAllocator {
  static_assert(alignof(T) <= alignof(std::max_align_t));
  using value_type = T;

  BlockAllocator() = default;
  template <typename Other>
  BlockAllocator(const BlockAllocator<Other>& /*other*/) {}  // NOLINT(google-explicit-constructor)

  T* allocate(size_t count) { return reinterpret_cast<T*>(allocate_block(count * sizeof(T)).release()); }
  void deallocate(T* block, size_t count) { FreeBlock{count * sizeof(T)}(block); }
  bool operator==(const BlockAllocator&) const = default;
};

}  // namespace er

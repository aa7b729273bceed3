#include "base/blocks.h"

#include <sys/mman.h>

#include <new>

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

void FreeBlock::operator()(void* block) const {
  if (size < huge_page_size) return std::free(block);
  munmap(block, whole_pages(size));
}

}  // namespace er

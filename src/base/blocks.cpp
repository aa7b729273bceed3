#include "base/blocks.h"

#include <sys/mman.h>

#include <new>

namespace er {

void prefer_huge_pages([[maybe_unused]] void* memory, [[maybe_unused]] size_t size) {
#ifdef MADV_HUGEPAGE
  if (std::align(huge_page_size, huge_page_size, memory, size) != nullptr) {
    madvise(memory, size - size % huge_page_size, MADV_HUGEPAGE);
  }
#endif
}

Block allocate_block(size_t size) {
  void* block = nullptr;
  if (size < huge_page_size) {
    block = std::malloc(size);
  } else if (posix_memalign(&block, huge_page_size, size) == 0) {
    prefer_huge_pages(block, size);
  }
  if (block == nullptr) throw std::bad_alloc();
  return Block(static_cast<char*>(block));
}

}  // namespace er

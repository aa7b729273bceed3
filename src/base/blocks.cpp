#include "base/blocks.h"

#include <sys/mman.h>

#include <new>

namespace er {

Block allocate_block(size_t size) {
  void* block = nullptr;
  if (size < huge_page_size) {
    block = std::malloc(size);
  } else if (posix_memalign(&block, huge_page_size, size) == 0) {
#ifdef MADV_HUGEPAGE
    madvise(block, size - size % huge_page_size, MADV_HUGEPAGE);
#endif
  }
  if (block == nullptr) throw std::bad_alloc();
  return Block(static_cast<char*>(block));
}

}  // namespace er

#include "survive/group_memory.h"

#include "survive/aggregate.h"

namespace er::survive {

// Chunks are a small share of what the context has, so that the server's limit for a hash table holds.
void* GroupMemory::allocate_slowly(MemoryContext context, size_t size) {
  const size_t chunk_size = std::min(context->mem_allocated / 8, 8 * huge_page_size);
  const bool is_free = context_ == nullptr || context_ == context;
  if (!is_free || chunk_size < 16 * std::max<size_t>(size, 1024)) return survive::allocate(context, size);

  next_ = static_cast<char*>(survive::allocate(context, chunk_size));
  room_ = chunk_size - size;
  prefer_huge_pages(next_, chunk_size);
  if (may_use_thread_ && chunk_size > huge_page_size) warmer_.warm({next_, chunk_size});
  if (std::exchange(context_, context) == nullptr) {
    on_reset_.func = [](void* self) {
      static_cast<GroupMemory*>(self)->warmer_.stop();
      static_cast<GroupMemory*>(self)->context_ = nullptr;
    };
    on_reset_.arg = this;
    MemoryContextRegisterResetCallback(context, &on_reset_);
  }
  return std::exchange(next_, next_ + size);
}

}  // namespace er::survive

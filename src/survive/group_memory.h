#pragma once

#include "base/blocks.h"
#include "pg/memory.h"
#include "pg/settings.h"

namespace er::survive {

// Hands out the memory of an aggregate's groups in pieces that are never freed singly. The server rounds each of its
// own allocations up to a power of two, and would scatter its hash table's keys among them.
class GroupMemory {
 public:
  // `context` is the one that the server gave for the group, and must not outlive this.
  void* allocate(MemoryContext context, size_t size) {
    size = MAXALIGN(size);
    if (context != context_ || size > room_) return allocate_slowly(context, size);
    room_ -= size;
    return std::exchange(next_, next_ + size);
  }

 private:
  void* allocate_slowly(MemoryContext context, size_t size);

  MemoryContext context_ = nullptr;  // of the chunk in use; null again once that is reset
  MemoryContextCallback on_reset_{};
  char* next_ = nullptr;
  size_t room_ = 0;
  bool may_use_thread_ = pg::make_workspace().threads > 1;
  PageWarmer warmer_;
};

}  // namespace er::survive

#pragma once

namespace er {

// Use this, not the builtin: GCC takes a function that only prefetches to have no effect, and drops the calls to it.
inline void prefetch_memory(const void* address) {
  __builtin_prefetch(address);
  asm volatile("");
}

}  // namespace er

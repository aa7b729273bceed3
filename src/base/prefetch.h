#pragma once

namespace er {

// Use this, not the builtin: GCC takes a function that only prefetches to have no effect, and drops the calls to it.
inline void prefetch_memory(const void* address) {
  __builtin_prefetch(address);
  asm volatile("");
}

// The first cache lines from there on, which hold a usual row.
inline void prefetch_row(const void* start) {
  constexpr int cache_line = 64;
  for (int line = 0; line < 4; ++line) prefetch_memory(static_cast<const char*>(start) + line * cache_line);
}

}  // namespace er

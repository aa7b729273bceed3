#pragma once

#include <cstdint>

namespace er::store {

// What a step has done, in rows.
struct Counts {
  Counts& operator+=(const Counts& other) {
    read += other.read;
    inserted += other.inserted;
    updated += other.updated;
    deleted += other.deleted;
    rejected += other.rejected;
    return *this;
  }

  int64_t read = 0;
  int64_t inserted = 0;
  int64_t updated = 0;
  int64_t deleted = 0;
  int64_t rejected = 0;
};

}  // namespace er::store

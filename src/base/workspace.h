#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string_view>

#include "base/blocks.h"

namespace er {

// A temporary file: written first, then read.
class SpillFile {
 public:
  virtual ~SpillFile() = default;
  virtual void append(std::string_view bytes) = 0;
  virtual void read(uint64_t offset, std::span<char> into) = 0;
};

// What one call may use. Its sorters share the memory, and spill when together they have used it up.
struct Workspace {
  size_t memory_limit;
  size_t threads;
  size_t block_rows;  // rows handed on at a time
  std::unique_ptr<SpillFile> (*open_spill_file)();
  size_t memory_used = 0;
  PagePool pages = {memory_limit / 4, threads > 1};
};

}  // namespace er

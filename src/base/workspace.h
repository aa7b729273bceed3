#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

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
  // One sorter leaves some huge pages to the next: a fresh one costs the system as much as filling it does.
  Block take_page() {
    spare_pages.reserve(memory_limit / 4 / huge_page_size);
    if (spare_pages.empty()) return allocate_block(huge_page_size);
    Block page = std::move(spare_pages.back());
    spare_pages.pop_back();
    return page;
  }
  void give_back(Block page) noexcept {
    if (spare_pages.size() < spare_pages.capacity()) spare_pages.push_back(std::move(page));
  }

  size_t memory_limit;
  size_t threads;
  size_t block_rows;  // rows handed on at a time
  std::unique_ptr<SpillFile> (*open_spill_file)();
  size_t memory_used = 0;
  std::vector<Block> spare_pages = {};
};

}  // namespace er

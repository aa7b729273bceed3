#pragma once

#include <boost/core/noncopyable.hpp>
#include <cstdint>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "base/blocks.h"
#include "base/workspace.h"

namespace er {

// Rows of a key and a payload, given back in the bytewise order of their keys, in memory that spills.
// Equal keys keep the order of adding, so with empty keys it is a spool. Payloads are aligned to 8 bytes.
class Sorter : boost::noncopyable {
 public:
  class Reader;

  explicit Sorter(Workspace& workspace) : workspace_(workspace) {}
  ~Sorter() { free_memory(); }

  void add(std::string_view key, std::string_view payload);
  uint64_t size() const { return size_; }

  // Ends the adding. May be called again, to read from the start.
  Reader read();

 private:
  // A stored row: this header, the payload, the key, and padding.
  struct Header {
    uint32_t key_size;
    uint32_t payload_size;

    std::string_view payload() const { return {reinterpret_cast<const char*>(this + 1), payload_size}; }
    std::string_view key() const { return {payload().data() + payload_size, key_size}; }
    size_t stored_size() const { return (sizeof(Header) + payload_size + key_size + 7) & ~size_t{7}; }
  };
  struct Entry {
    uint64_t prefix;  // 8 bytes of the key
    uint32_t page;
    uint32_t offset;
  };
  struct Page {
    Block memory;
    size_t first_row;
  };
  struct Run {
    uint64_t start;
    uint64_t end;
  };
  class RunReader;
  class RunWriter;

  const Header* row(const Entry& entry) const {
    return reinterpret_cast<const Header*>(pages_[entry.page].memory.get() + entry.offset);
  }
  void make_room(size_t size);
  void list_entries(size_t threads);
  void sort();
  void sort_from(size_t depth, Entry* begin, Entry* end) const;
  void prefetch_after(size_t position) const;
  void spill();
  void merge_runs(size_t at_once);
  void free_memory();

  Workspace& workspace_;
  std::vector<Page> pages_;
  size_t page_size_ = 0;  // of the last
  size_t page_used_ = 0;
  size_t memory_used_ = 0;
  size_t held_count_ = 0;  // of the rows in memory
  Block entry_memory_;
  std::span<Entry> entries_;  // made when the adding ends
  std::string_view last_key_;
  size_t shared_size_ = 0;  // of the start that all keys have in common
  bool in_order_ = true;
  bool keys_alike_ = true;  // in their size
  uint64_t size_ = 0;
  std::unique_ptr<SpillFile> file_;
  std::vector<Run> runs_;
  size_t widest_spilled_ = 0;  // the size of the largest row in any run
};

class Sorter::Reader {
 public:
  explicit Reader(Sorter& sorter);
  Reader(Reader&&) noexcept;
  ~Reader();

  // Moves to the next row; the one before is then gone.
  bool next();
  std::string_view key() const { return current_->key(); }
  std::string_view payload() const { return current_->payload(); }

 private:
  friend class Sorter;

  bool next_of_runs();

  Sorter& sorter_;
  const Header* current_ = nullptr;
  size_t position_ = 0;
  std::vector<std::unique_ptr<RunReader>> heap_;
};

}  // namespace er

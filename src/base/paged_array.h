#pragma once

#include <boost/core/noncopyable.hpp>
#include <deque>
#include <memory>
#include <span>
#include <type_traits>
#include <vector>

#include "base/bytes.h"
#include "base/workspace.h"

namespace er {

// Bytes that are read and written at any offset. The pages that the workspace has no room for lie in a spill file.
class PagedBytes : boost::noncopyable {
 public:
  explicit PagedBytes(Workspace& workspace) : workspace_(workspace) {}
  ~PagedBytes() { workspace_.memory_used -= in_memory_.size() * page_size; }

  // Only what has been written may be read.
  void read(size_t offset, std::span<char> into);
  void write(size_t offset, std::string_view bytes);

 private:
  static constexpr size_t page_size = 1024;

  struct Page {
    std::unique_ptr<char[]> memory;
    uint32_t place = 0;  // in the file, counted in pages from 1; 0 if the file lacks its newest content
  };

  Page& load(size_t number);
  std::unique_ptr<char[]> evict();
  void compact_file();

  Workspace& workspace_;
  std::vector<Page> pages_;
  std::deque<uint32_t> in_memory_;  // the oldest first
  std::unique_ptr<SpillFile> file_;
  uint32_t file_pages_ = 0;
};

// An array of plain values, in memory that spills. Values are copied in and out, as their page may leave at any time.
template <typename T>
requires std::is_trivially_copyable_v<T>
class PagedArray {
 public:
  explicit PagedArray(Workspace& workspace) : bytes_(workspace) {}

  size_t size() const { return size_; }
  void clear() { size_ = 0; }
  void push_back(const T& value) { set(size_++, value); }
  void set(size_t i, const T& value) { bytes_.write(i * sizeof(T), bytes_of(value)); }

  const T operator[](size_t i) const {  // NOLINT(readability-const-return-type): assigning to the copy must not compile
    T value;
    bytes_.read(i * sizeof(T), {reinterpret_cast<char*>(&value), sizeof value});
    return value;
  }

  template <typename Change>
  void update(size_t i, Change change) {
    T value = (*this)[i];
    change(value);
    set(i, value);
  }

 private:
  mutable PagedBytes bytes_;
  size_t size_ = 0;
};

}  // namespace er

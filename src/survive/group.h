// The records that survivorship turns into one row. Those beyond a share of er.work_mem go to a temporary file.
#pragma once

#include <boost/container/small_vector.hpp>
#include <boost/range/irange.hpp>
#include <map>
#include <memory_resource>
#include <span>

#include "base/interrupt.h"
#include "base/workspace.h"
#include "pg/memory.h"
#include "pg/row.h"

namespace er::survive {

// Positions in a group, ascending.
using Candidates = std::span<uint32_t>;

// Memory for copies of records, which is counted, and freed all at once.
class RecordMemory {
 public:
  char* allocate(size_t size) {
    used_ += size;
    return static_cast<char*>(blocks_.allocate(size, MAXIMUM_ALIGNOF));
  }
  size_t used() const { return used_; }
  void reset() {
    blocks_.release();
    used_ = 0;
  }

 private:
  alignas(MAXIMUM_ALIGNOF) char first_block_[size_t{8} << 10];
  std::pmr::monotonic_buffer_resource blocks_{first_block_, sizeof first_block_};
  size_t used_ = 0;
};

class Group {
 public:
  // Records come as heap tuples of `descriptor`, or, without one, as pg::pack writes them.
  Group(const pg::Columns& columns, Workspace& workspace, TupleDesc descriptor = nullptr)
      : columns_(columns), workspace_(workspace), descriptor_(descriptor) {}

  void add(std::string_view record);

  // Empties the group. The rows that it gave out stay valid until `free_memory`.
  void clear();
  void free_memory() { memory_.reset(); }
  size_t memory_used() const { return memory_.used(); }

  uint32_t size() const { return static_cast<uint32_t>(held_.size() + file_ends_.size()); }
  bool is_spilled() const { return !file_ends_.empty(); }
  Workspace& workspace() const { return workspace_; }

  // A spilled record stays in memory after this, so it suits only a few records of a group.
  pg::RowView operator[](uint32_t record) { return record < held_.size() ? held_[record] : fetch(record); }
  pg::RowView back() { return (*this)[size() - 1]; }

  // The records that are in memory, which are all unless the group has spilled. The caller may reorder them.
  std::span<pg::RowView> held() { return {held_.data(), held_.size()}; }

  // Calls visit(position, row). The row, and what the visit allocates in the server, may be gone after the visit.
  template <typename Positions, typename Visit>
  void for_each(const Positions& positions, Visit visit) {
    if (is_spilled()) {
      for (const uint32_t record : positions) visit_spilled(record, visit);
      return;
    }
    const pg::RowView* rows = held_.data();
    for (const uint32_t record : positions) {
      check_interrupts();
      visit(record, rows[record]);
    }
  }
  template <typename Visit>
  void for_each(Visit visit) {
    if (is_spilled()) return for_each(boost::irange(size()), visit);
    check_interrupts();
    uint32_t record = 0;
    for (const pg::RowView row : held_) visit(record++, row);
  }

  // Runs a step that keeps the best candidates and needs them in memory. A spilled group goes through it in blocks.
  // After the first survivor is found, each block starts with that one as its leader. If the leader loses, so do all
  // earlier survivors. The step is called as narrow(rows, candidates, has_leader), and works as Narrowing::narrow.
  template <typename Narrow>
  size_t narrow_in_blocks(Candidates candidates, Narrow narrow) {
    return is_spilled() ? narrow_spilled(candidates, narrow) : narrow(held(), candidates, false);
  }

 private:
  pg::RowView decode(std::string_view record, RecordMemory& memory) const;
  pg::RowView read(uint32_t record, RecordMemory& memory);
  pg::RowView fetch(uint32_t record);
  void visit_spilled(uint32_t record, FunctionRef<void(uint32_t, pg::RowView)> visit);
  size_t narrow_spilled(Candidates candidates, FunctionRef<size_t(std::span<pg::RowView>, Candidates, bool)> narrow);

  struct Overflow {
    std::unique_ptr<SpillFile> file;
    std::string unwritten;
    std::string window;  // the part of the file that was read last
    uint64_t window_start = 0;
    std::map<uint32_t, pg::RowView> fetched;
    pg::Arena visit_memory;
  };

  const pg::Columns& columns_;
  Workspace& workspace_;
  TupleDesc descriptor_;
  MemoryContext home_ = CurrentMemoryContext;
  RecordMemory memory_;
  size_t earlier_memory_ = 0;  // the part of memory_ that earlier groups use
  boost::container::small_vector<pg::RowView, 16> held_;
  std::vector<uint64_t> file_ends_;  // where each spilled record ends
  std::unique_ptr<Overflow> overflow_;
};

}  // namespace er::survive

#include "survive/group.h"

#include <numeric>

#include "pg/value_order.h"
#include "survive/subject.h"

namespace er::survive {
namespace {

constexpr size_t file_buffer_size = size_t{64} << 10;

}  // namespace

pg::RowView Group::decode(std::string_view record, RecordMemory& memory) const {
  const size_t width = columns_.size();
  auto* values = reinterpret_cast<Datum*>(memory.allocate(width * (sizeof(Datum) + 1) + record.size()));
  char* copy = reinterpret_cast<char*>(values + width);
  auto* nulls = reinterpret_cast<bool*>(copy + record.copy(copy, record.size()));
  if (descriptor_ == nullptr) {
    pg::unpack(columns_, copy, values, nulls);
    return {values, nulls};
  }
  HeapTupleData tuple{};
  tuple.t_len = record.size();
  tuple.t_data = reinterpret_cast<HeapTupleHeader>(copy);
  pg::call([&] { heap_deform_tuple(&tuple, descriptor_, values, nulls); });

  // Compressed values are expanded once, here, so that they count with their true size.
  for (size_t i = 0; i < width; ++i) {
    if (columns_[i].length != -1 || !VARATT_IS_COMPRESSED(text_or_stand_in({values, nulls}, i))) continue;
    char* expanded = DatumGetPointer(pg::detoasted(values[i]));
    values[i] = PointerGetDatum(memcpy(memory.allocate(VARSIZE(expanded)), expanded, VARSIZE(expanded)));
    pfree(expanded);
  }
  return {values, nulls};
}

void Group::add(std::string_view record) {
  if (held_.empty()) earlier_memory_ = memory_.used();
  if (memory_.used() - earlier_memory_ <= workspace_.memory_limit / 8) return held_.push_back(decode(record, memory_));

  if (!overflow_) {
    const pg::AllocateIn lasting(home_);
    overflow_ = std::make_unique<Overflow>();
    overflow_->file = workspace_.open_spill_file();
  }
  file_ends_.push_back((file_ends_.empty() ? 0 : file_ends_.back()) + record.size());
  overflow_->unwritten += record;
  if (overflow_->unwritten.size() >= file_buffer_size) overflow_->file->append(std::exchange(overflow_->unwritten, {}));
}

void Group::clear() {
  held_.clear();
  file_ends_.clear();
  overflow_.reset();
}

pg::RowView Group::read(uint32_t record, RecordMemory& memory) {
  if (record < held_.size()) return held_[record];
  auto& [file, unwritten, window, window_start, fetched, visit_memory] = *overflow_;
  if (!unwritten.empty()) file->append(std::exchange(unwritten, {}));
  const uint64_t start = record == held_.size() ? 0 : file_ends_[record - held_.size() - 1];
  const uint64_t end = file_ends_[record - held_.size()];
  if (start < window_start || end > window_start + window.size()) {
    window.resize(std::clamp(start + file_buffer_size, end, file_ends_.back()) - start);
    file->read(start, window);
    window_start = start;
  }
  return decode(std::string_view(window).substr(start - window_start, end - start), memory);
}

pg::RowView Group::fetch(uint32_t record) {
  const auto [entry, is_new] = overflow_->fetched.try_emplace(record);
  if (is_new) entry->second = read(record, memory_);
  return entry->second;
}

void Group::visit_spilled(uint32_t record, FunctionRef<void(uint32_t, pg::RowView)> visit) {
  check_interrupts();
  RecordMemory memory;
  overflow_->visit_memory.reset();
  const pg::AllocateIn scope(overflow_->visit_memory);
  visit(record, read(record, memory));
}

size_t Group::narrow_spilled(Candidates candidates,
                             FunctionRef<size_t(std::span<pg::RowView>, Candidates, bool)> narrow) {
  const pg::AllocateIn scope(overflow_->visit_memory);
  RecordMemory memory;
  RecordMemory leader_memory;
  std::vector<pg::RowView> rows;
  std::vector<uint32_t> block;
  size_t kept = 0;
  for (size_t next = 0; next < candidates.size();) {
    const size_t leaders = kept > 0 ? 1 : 0;
    const size_t first = next;
    rows.resize(leaders);
    // A block is no smaller than its leader, so that comparing the leader again at most doubles the work.
    const size_t block_size = std::max(leader_memory.used(), std::min(file_buffer_size, workspace_.memory_limit / 16));
    while (next < candidates.size() && memory.used() < block_size) {
      check_interrupts();
      rows.push_back(read(candidates[next++], memory));
    }
    block.resize(rows.size());
    std::iota(block.begin(), block.end(), 0);
    const Candidates winners = Candidates(block).first(narrow(rows, block, leaders > 0));
    const bool has_new_leader = !winners.empty() && winners.front() >= leaders;
    if (has_new_leader) kept = 0;
    for (const uint32_t winner : winners) {
      if (winner >= leaders) candidates[kept++] = candidates[first + winner - leaders];
    }
    memory.reset();
    overflow_->visit_memory.reset();
    if (has_new_leader) {
      leader_memory.reset();
      rows.front() = read(candidates.front(), leader_memory);
    }
  }
  return kept;
}

}  // namespace er::survive

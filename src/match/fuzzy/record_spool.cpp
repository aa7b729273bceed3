#include "match/fuzzy/record_spool.h"

#include <array>
#include <utility>

#include "base/bytes.h"

namespace er::fuzzy {
namespace {

constexpr size_t chunk_bytes = size_t{64} << 10;
constexpr size_t wave_chunks = 32;

}  // namespace

void RecordSpool::free_memory() {
  for (Block& page : pages_) workspace_.pages.give_back(std::move(page));
  pages_.clear();
  blocks_.clear();
  workspace_.memory_used -= std::exchange(memory_used_, 0);
}

void RecordSpool::add(uint32_t id, std::span<const std::string_view> values) {
  if (arriving_.empty() || arriving_.back().size() >= chunk_bytes) {
    if (arriving_.size() == wave_chunks) start_preparing();
    arriving_.emplace_back().reserve(size_ == 0 ? 0 : chunk_bytes + chunk_bytes / 8);
  }
  std::string& chunk = arriving_.back();
  chunk += bytes_of(id);
  for (const std::string_view value : values) append_sized(chunk, clipped(value, most_value_bytes));
  ++size_;
}

void RecordSpool::add_from(RecordSpool& other, FunctionRef<bool(const Record&)> wanted) {
  std::string kept;
  const auto take = [&](Chunks chunks) {
    for (const std::span<char> chunk : chunks) {
      check_interrupts();
      each_record(chunk, [&](const Record& record) {
        if (!wanted(record)) return;
        kept += record.bytes();
        ++size_;
      });
      if (kept.size() >= chunk_bytes) keep(std::exchange(kept, {}));
    }
  };
  other.in_memory() ? take(other.chunks_) : other.read_back(*other.file_, take);
  if (!kept.empty()) keep(kept);
}

// Turns a chunk of values into a chunk of records.
void RecordSpool::prepare(std::string& chunk) const {
  std::string records;
  records.reserve(2 * chunk.size());
  std::array<std::string_view, most_fields> values;
  for (ByteReader reader(chunk); !reader.rest().empty();) {
    const auto id = reader.take<uint32_t>();
    for (size_t field = 0; field < fields_.size(); ++field) values[field] = reader.take_sized();
    Record::append(records, fields_, id, values);
  }
  chunk = std::move(records);
}

void RecordSpool::start_preparing() {
  finish_preparing();
  preparing_.swap(arriving_);
  tasks_.emplace(workspace_.threads, preparing_.size(), preparer_);
}

void RecordSpool::finish_preparing() {
  if (!tasks_) return;
  tasks_->finish();
  tasks_.reset();
  for (const std::string& chunk : preparing_) keep(chunk);
  preparing_.clear();
}

void RecordSpool::flush() {
  if (!arriving_.empty()) start_preparing();
  finish_preparing();
}

void RecordSpool::keep(std::string_view chunk) {
  bytes_ += chunk.size();
  if (file_) return spill(chunk);
  if (room_.size() < chunk.size()) {
    const bool takes_page = blocks_.size() >= 4 && chunk.size() <= huge_page_size;
    const size_t size = takes_page ? huge_page_size : chunk.size();
    room_ = {
        (takes_page ? pages_.emplace_back(workspace_.pages.take()) : blocks_.emplace_back(allocate_block(size))).get(),
        size};
    memory_used_ += size;
    workspace_.memory_used += size;
  }
  chunks_.emplace_back(room_.begin(), std::ranges::copy(chunk, room_.begin()).out);
  room_ = room_.subspan(chunk.size());
  if (memory_used_ <= workspace_.memory_limit / 2) return;
  file_ = workspace_.open_spill_file();
  for (const std::span<char> kept : std::exchange(chunks_, {})) spill({kept.data(), kept.size()});
  free_memory();
}

void RecordSpool::spill(std::string_view chunk) {
  check_interrupts();
  file_->append(chunk);
  spilled_sizes_.push_back(chunk.size());
}

void RecordSpool::read_back(SpillFile& file, FunctionRef<void(Chunks)> visit) const {
  std::array<std::vector<char>, wave_chunks> buffers;
  std::vector<std::span<char>> wave;
  uint64_t offset = 0;
  for (const size_t& size : spilled_sizes_) {
    std::vector<char>& buffer = buffers[wave.size()];
    buffer.resize(size);
    file.read(offset, wave.emplace_back(buffer));
    offset += size;
    if (wave.size() < wave_chunks && &size != &spilled_sizes_.back()) continue;
    visit(wave);
    wave.clear();
  }
}

void RecordSpool::scan(FunctionRef<void(std::string_view, size_t)> visit, FunctionRef<void()> between) {
  const auto visit_all = [&](Chunks chunks) {
    parallel_for(workspace_.threads, chunks.size(), [&](size_t i, size_t worker) {
      visit({chunks[i].data(), chunks[i].size()}, worker);
    });
    between();
  };
  if (!in_memory()) return read_back(*file_, visit_all);
  constexpr size_t at_once = 4 * wave_chunks;
  for (size_t first = 0; first < chunks_.size(); first += at_once) {
    visit_all(Chunks(chunks_).subspan(first, std::min(at_once, chunks_.size() - first)));
  }
}

void RecordSpool::update(FunctionRef<void(Record&)> change) {
  const auto change_all = [&](Chunks chunks) {
    parallel_for(workspace_.threads, chunks.size(), [&](size_t i, size_t) { each_record(chunks[i], change); });
  };
  if (in_memory()) return change_all(chunks_);
  const std::unique_ptr<SpillFile> old = std::exchange(file_, workspace_.open_spill_file());
  read_back(*old, [&](Chunks chunks) {
    change_all(chunks);
    for (const std::span<char> chunk : chunks) file_->append({chunk.data(), chunk.size()});
  });
}

}  // namespace er::fuzzy

#include "store/key_directory.h"

namespace er::store {
namespace {

constexpr size_t scanned_rows_per_probe = 16;
constexpr size_t bytes_per_row = 64;

Hash128 hash_of(std::string_view source, std::string_view key) { return hash128(key, hash64(source)); }

}  // namespace

KeyDirectory::KeyDirectory(TableView& table, size_t index, size_t row_count, const Workspace& workspace,
                           ValueOf value_of)
    : table_(table),
      index_(index),
      row_count_(row_count),
      probes_left_(row_count * bytes_per_row < workspace.memory_limit / 2 ? row_count / scanned_rows_per_probe
                                                                          : std::numeric_limits<size_t>::max()),
      value_of_(std::move(value_of)) {}

void KeyDirectory::read_all() {
  const std::vector<size_t>& columns = table_.index_columns(index_);
  all_.emplace().reserve(row_count_);
  table_.scan([&](const pg::StoredRow& row) {
    all_->emplace(hash_of(row.text(columns[0]), row.text(columns[1])), value_of_(row));
  });
}

std::optional<int64_t> KeyDirectory::find(std::string_view source, std::string_view key) {
  if (probes_left_ > 0) {
    --probes_left_;
    memory_.reset();
    const pg::AllocateIn scope(memory_);
    const pg::StoredRow* row = table_.first(index_, {pg::make_text(source), pg::make_text(key)});
    return row == nullptr ? std::nullopt : std::optional(value_of_(*row));
  }
  if (!all_) read_all();
  const auto found = all_->find(hash_of(source, key));
  return found == all_->end() ? std::nullopt : std::optional(found->second);
}

}  // namespace er::store

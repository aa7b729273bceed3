#pragma once

#include <memory>
#include <optional>

#include "base/sorter.h"
#include "stage/converter.h"
#include "store/view.h"

namespace er::stage {

inline constexpr size_t longest_key = 1000;  // bytes

// Blocks are bounded by their bytes as well, since each row is held in several forms on its way.
inline bool is_block_full(const Workspace& workspace, size_t rows, size_t bytes) {
  return rows >= workspace.block_rows || bytes > workspace.memory_limit / 32;
}

// Gathers the rows that a feed must consider, and gives them back converted, in key order.
class Intake {
 public:
  Intake(const store::View& view, const Feed& feed, const FeedQuery* query, store::RowRules* rules);

  const Converter& converter() const { return converter_; }

  // Empty if the row has no usable key. Valid until the next call.
  std::string_view key_of(pg::RowView source_row);

  void add_source_row(std::string_view key, pg::RowView row, const Hash128& fingerprint);
  void finish_source_rows();  // must follow the last of them
  void add_reject(std::string_view key, Datum given);
  void add_record(pg::RowView record, Origin origin);

  // Rows are converted a block at a time, and what a visit allocates in the server lasts for its block. An arrival
  // stays valid for as long as a visitor shares it. The rows without a key come rejected.
  void for_each_keyless(ArrivalVisitor visit);
  using Visitor = FunctionRef<void(const SharedArrival&)>;
  void for_each_keyed(Visitor visit);

  // Converts one key's rows a second time. The keys must rise from call to call, until for_each_keyed starts again.
  void for_each_again(std::string_view key, Visitor visit);

 private:
  struct Cursor {
    explicit Cursor(Sorter& rows) : reader(rows.read()), has_row(reader.next()) {}

    Sorter::Reader reader;
    bool has_row;
  };

  void add(std::string_view key);
  void convert_while(Cursor& cursor, FunctionRef<bool(std::string_view key)> is_wanted, Visitor visit);

  const store::View& view_;
  Converter converter_;
  store::RecordLayout layout_;
  std::optional<SourceKeys> key_text_;
  std::unique_ptr<Sorter> rows_;
  std::optional<Sorter> numbered_rows_;  // rows whose keys may be equal, though their texts differ
  bool was_read_ = false;
  std::optional<Cursor> second_cursor_;
  std::string payload_;
};

}  // namespace er::stage

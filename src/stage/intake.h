#pragma once

#include <deque>
#include <memory>
#include <optional>

#include "base/sorter.h"
#include "stage/converter.h"
#include "store/batch.h"

namespace er::stage {

inline constexpr size_t longest_key = 1000;  // bytes

// Gathers the rows that a feed must consider, and gives them back converted, key by key.
class Intake {
 public:
  using Group = std::span<Arrival* const>;

  Intake(store::Batch& batch, const Feed& feed, const FeedQuery* query, store::RowRules* rules);

  const Converter& converter() const { return converter_; }
  bool empty() const { return rows_->size() == 0; }

  // Empty if the row has no usable key. Valid until the next call.
  std::string_view key_of(pg::RowView source_row);

  void add_source_row(std::string_view key, pg::RowView row, const Hash128& fingerprint);
  void add_reject(std::string_view key, Datum given);
  void add_record(pg::RowView record, Origin origin);
  void clear();

  // In key order. The rows without a key come as one group, rejected. What a visit allocates in the server lasts
  // for its block of rows.
  void for_each_key(FunctionRef<void(Group)> visit);

 private:
  void add(std::string_view key);

  store::Batch& batch_;
  Converter converter_;
  store::RecordLayout layout_;
  std::optional<SourceKeys> key_text_;
  std::unique_ptr<Sorter> rows_;
  bool was_read_ = false;
  std::string payload_;
};

}  // namespace er::stage

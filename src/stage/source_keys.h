#pragma once

#include <optional>

#include "pg/key_text.h"
#include "stage/erased_keys.h"
#include "stage/feed.h"
#include "store/key_spelling.h"

namespace er::stage {

// Reads the keys of a feed's rows, or those of their parents, as they are stored.
class SourceKeys {
 public:
  // The keys are made of these `parts` of the query's columns, and name records of `dataset`.
  SourceKeys(const store::View& view, const catalog::Dataset& dataset, const Feed& feed, const FeedQuery& query,
             const std::vector<size_t>& parts)
      : spelling(view, dataset, query.columns, parts),
        source_(feed.source),
        text_(query.columns, parts, query.is_file) {
    if (spelling.is_needed() && !dataset.is_child()) erased_.emplace(view.entity);
  }

  // Empty if every part is NULL or blank. Valid until the next call.
  std::optional<std::string_view> unless_missing(pg::RowView row) {
    const std::optional<std::string_view> key = text_.unless_missing(row);
    if (!key || !spelling.is_needed()) return key;
    if (const auto stored = spelling.find_stored(source_, *key)) return stored;
    if (!erased_ || erased_->empty() || erased_->has(source_, *key)) return key;
    // Only a hash is left of an erased key, so its other texts must be tried.
    return spelling.find_if(*key, [&](std::string_view other) { return erased_->has(source_, other); }).value_or(*key);
  }

  store::KeySpelling spelling;

 private:
  std::string source_;
  pg::KeyText text_;
  std::optional<ErasedKeys> erased_;
};

}  // namespace er::stage

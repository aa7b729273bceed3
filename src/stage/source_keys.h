#pragma once

#include <memory>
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
  SourceKeys(const store::Entity& entity, const store::Dataset& dataset, const Feed& feed, const FeedQuery& query,
             const std::vector<size_t>& parts)
      : source_(feed.source),
        text_(query.columns, parts, query.is_file),
        spelling_(store::KeySpelling::of(entity, dataset, query.columns, parts)) {
    if (spelling_ && !dataset.is_child()) erased_.emplace(entity);
  }

  // Empty if every part is NULL or blank. Valid until the next call.
  std::optional<std::string_view> unless_missing(pg::RowView row) {
    const std::optional<std::string_view> key = text_.unless_missing(row);
    if (!key || !spelling_) return key;
    return spelling_->as_stored(source_, *key,
                                [&](std::string_view other) { return erased_ && erased_->has(source_, other); });
  }

 private:
  std::string source_;
  pg::KeyText text_;
  std::unique_ptr<store::KeySpelling> spelling_;
  std::optional<ErasedKeys> erased_;
};

}  // namespace er::stage

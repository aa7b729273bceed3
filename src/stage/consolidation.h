#pragma once

#include "quality/dependencies.h"
#include "stage/feed_rows.h"

namespace er::stage {

// Finds the stored rows whose fate changes with another row's, and has their feeds look at them again.
class Consolidation {
 public:
  // `distrusts_stored` says that the stored rows' parents and references have not been checked under today's rules.
  Consolidation(const store::View& view, quality::Dependencies& dependencies, bool distrusts_stored)
      : view_(view), dependencies_(dependencies), distrusts_stored_(distrusts_stored) {}

  // These take the rows of all feeds, in the order of loading, while none is written yet.
  using Feeds = std::span<FeedRows* const>;
  void follow_other_entities(Feeds feeds, const quality::References::Changes& losses) const;
  int64_t follow_own_records(Feeds feeds) const;  // returns how many rows it has looked at

  // A parent without a good version takes its stored child rows with it, as it would in a first load.
  void follow_parents(FeedRows& children) const;

 private:
  void recheck_referring(Feeds feeds, FunctionRef<bool(quality::Reference&, quality::SourceKey)> is_concerned) const;

  const store::View& view_;
  quality::Dependencies& dependencies_;
  bool distrusts_stored_;
};

}  // namespace er::stage

#pragma once

#include "quality/relations.h"
#include "stage/feed_rows.h"

namespace er::run {

// Finds the stored rows whose fate changes with another row's, and has their feeds look at them again.
class Consolidation {
 public:
  // Whether the stored rows' parents and references have been checked under today's rules.
  enum class StoredRows { checked, unchecked };

  Consolidation(store::Batch& batch, quality::Relations& relations, StoredRows stored_rows)
      : batch_(batch), relations_(relations), distrusts_stored_(stored_rows == StoredRows::unchecked) {}

  quality::Relations& relations() const { return relations_; }

  // Takes the rows of all feeds, in the order of loading, while none is written yet.
  void follow_references(store::Applied& applied, std::span<stage::FeedRows* const> feeds) const;

  // A parent without a good version takes its stored child rows with it, as it would in a first load.
  void follow_parents(stage::FeedRows& children) const;

 private:
  using Feeds = std::span<stage::FeedRows* const>;

  void recheck_referring(Feeds feeds, FunctionRef<bool(quality::Reference&, quality::SourceKey)> is_concerned) const;
  void follow_other_entities(store::Applied& applied, Feeds feeds) const;
  void follow_own_records(Feeds feeds, store::Step& step) const;

  store::Batch& batch_;
  quality::Relations& relations_;
  bool distrusts_stored_;
};

}  // namespace er::run

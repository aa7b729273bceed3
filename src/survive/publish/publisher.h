#pragma once

#include <deque>
#include <optional>
#include <span>
#include <vector>

#include "base/sorter.h"
#include "store/scope.h"
#include "store/stamp.h"
#include "survive/publish/children.h"
#include "survive/publish/composer.h"
#include "survive/publish/overrides.h"
#include "survive/publish/source_ranks.h"

namespace er::survive {

// When a cluster's published rows will change without any new data: trust decays, and end dates pass.
class DueTimes : public store::VersionedTable {
 public:
  explicit DueTimes(store::Batch& batch)
      : VersionedTable(batch, "er_due", {{"global_id", INT8OID}, {"due_at", TIMESTAMPTZOID}}) {}

  void append_due(int64_t as_of, std::vector<GlobalId>& ids);
};

// Writes the golden rows and child rows of clusters.
class Publisher {
 public:
  Publisher(store::Batch& batch, FunctionRef<Finishing(const store::Dataset&)> finishing_of);

  // Of the configuration that the published rows depend on.
  static store::Stamp stamp(const store::Entity& entity);

  // `ids` are sorted, and their members are in the scope. With `whole_scope`, so are all its other clusters.
  // Returns the counts of golden rows.
  store::Counts publish(store::Scope& scope, std::span<const GlobalId> ids, bool whole_scope);

 private:
  struct PublishedDataset {
    PublishedDataset(store::Batch& batch, const store::Dataset& dataset, const store::ConfigRow* setting,
                     Finishing finishing);

    const store::Dataset& dataset;
    Composer composer;
    GoldenTable table;
    std::optional<Children> children;
  };

  void sort_members(store::Scope& scope, std::span<const GlobalId> ids, bool whole_scope, Sorter& members);
  void publish_cluster(GlobalId id, Group& members, Group& child_group);
  void flush();

  store::Batch& batch_;
  store::RecordLayout layout_;
  SourceRanks rank_of_;
  std::deque<PublishedDataset> datasets_;
  Overrides overrides_;
  DueTimes due_times_;
  pg::Arena block_memory_;
  size_t block_rows_ = 0;
  std::string packed_;
};

}  // namespace er::survive

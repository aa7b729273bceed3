#pragma once

#include <span>
#include <vector>

#include "catalog/stamp.h"
#include "store/scope.h"
#include "survive/publish/golden_table.h"

namespace er::survive {

// Of the configuration that survivorship depends on.
catalog::Stamp stamp_of(const catalog::Configuration& config);

// The clusters whose published rows are out of date without any new data: trust has decayed, or an end date has passed.
std::vector<GlobalId> due_ids(const store::View& view);

// Hands the golden rows and child rows of clusters to the output. `ids` are sorted, and their members are in the scope.
// With `whole_scope`, all its other clusters are published too. Returns the counts for each dataset in turn.
std::vector<store::Counts> publish(store::Scope& scope, std::span<const GlobalId> ids, bool whole_scope,
                                   FunctionRef<Finishing(const catalog::Dataset&)> finishing_of, store::Output& output);

}  // namespace er::survive

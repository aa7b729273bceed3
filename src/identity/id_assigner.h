#pragma once

#include <vector>

#include "identity/change_set.h"
#include "store/scope.h"

namespace er::identity {

// What becomes of a change set.
struct Verdict {
  Action action;
  bool persist = true;
  bool waits = false;  // for a steward: only its deletes apply
};

using Judge = FunctionRef<Verdict(const ChangeSet&)>;

// The records that have left xref, each with its last ID, and whether that ID died as it left.
class FormerMembers : public store::VersionedTable {
 public:
  enum Index : size_t { by_record, by_id };
  enum Column : size_t { record, id, reclaimable };

  explicit FormerMembers(store::Batch& batch)
      : VersionedTable(batch, "er_former_members",
                       {{"record_no", INT4OID}, {"global_id", INT8OID}, {"reclaimable", BOOLOID}}) {}
};

// Gives the scope's new clusters their IDs, in xref and in the scope, and notes the IDs that need publishing.
// The `granted` claims win whatever the others share. Returns the counts of xref's rows.
store::Counts assign_ids(store::Batch& batch, store::Scope& scope, const std::vector<Node>& clusters, Judge judge,
                         std::span<const Claim> granted = {});

}  // namespace er::identity

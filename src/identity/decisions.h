#pragma once

#include <boost/unordered/unordered_flat_set.hpp>
#include <optional>
#include <string>
#include <vector>

#include "identity/clusters.h"
#include "store/scope.h"

namespace er::identity {

// What outranks the rules until it is released: stewards' groupings, and direct deletes.
class Decisions {
 public:
  // Takes each link that a decision makes.
  using LinkVisitor = FunctionRef<void(Node, Node, int64_t decision)>;

  explicit Decisions(store::Batch& batch);

  int64_t add(const char* kind, const std::optional<std::string>& comment);

  // Members of one group are held together, and those on different sides apart.
  void add_member(int64_t id, store::RecordNo record, int32_t group, std::optional<int32_t> side = {});

  // Returns its records. Fails if there is no such decision.
  std::vector<store::RecordNo> release(int64_t id);

  void gather(store::Scope& scope, store::RecordNo record);

  // Begins a direct delete for each cluster that lost a record of such a source, and ends those whose records are back.
  void update_direct_deletes(store::Scope& scope);

  // Newest first.
  void apply(store::Scope& scope, Clusters& clusters, LinkVisitor visit);

  void sync();

 private:
  void begin_direct_deletes(store::Scope& scope);

  store::Batch& batch_;
  store::VersionedTable decisions_;
  store::VersionedTable members_;
  boost::unordered_flat_set<int64_t> gathered_;
};

}  // namespace er::identity

#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "identity/clusters.h"
#include "store/scope.h"

namespace er::identity {

// What outranks the rules until it is released: stewards' groupings, and direct deletes.
class Decisions {
 public:
  // Members of one group are held together, and those on different sides apart.
  struct Member {
    static constexpr int32_t withheld = -1;  // groups of a direct delete
    static constexpr int32_t deleted = -2;

    store::RecordNo record;
    int32_t group = 0;
    std::optional<int32_t> side = {};
  };

  // Takes each link that a decision makes.
  using LinkVisitor = FunctionRef<void(Node, Node, int64_t decision)>;

  explicit Decisions(store::Batch& batch);

  int64_t add(const char* kind, const std::optional<std::string>& comment, const std::vector<Member>& members);

  // Returns its records. Fails if there is no such decision.
  std::vector<store::RecordNo> release(int64_t id);

  void gather(store::Scope& scope, store::RecordNo record);

  // Begins a direct delete for each entity that lost a record of such a source, and ends those whose records are back.
  void update_direct_deletes(store::Scope& scope);

  // Newest first.
  void apply(store::Scope& scope, Clusters& clusters, LinkVisitor visit);

  void sync();

 private:
  using Members = std::vector<std::pair<Node, Member>>;

  std::map<int64_t, Members, std::greater<>> load(store::Scope& scope);
  void begin_direct_deletes(store::Scope& scope);

  store::Batch& batch_;
  store::VersionedTable decisions_;
  store::VersionedTable members_;
  std::set<int64_t> gathered_;
};

}  // namespace er::identity

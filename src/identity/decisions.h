#pragma once

#include <boost/unordered/unordered_flat_set.hpp>
#include <optional>
#include <string>
#include <vector>

#include "identity/clusters.h"
#include "store/scope.h"

namespace er::identity {

// The direct deletes that a scope's records begin and end.
struct DirectDeletes {
  std::vector<int64_t> ended;   // decisions whose deleted records are all back; sorted
  std::vector<GlobalId> begun;  // clusters that have lost a record of a source with direct deletes; sorted
  std::vector<Node> deleted;    // those records; sorted
};

// What outranks the rules until it is released: stewards' groupings, and direct deletes.
class Decisions {
 public:
  // Takes each link that a decision makes.
  using DecidedLinkVisitor = FunctionRef<void(Node, Node, int64_t decision)>;

  explicit Decisions(const store::View& view) : view_(view), members_(view, store::tables.decision_members) {}

  // Brings in the other members of the record's decisions.
  void gather(store::Scope& scope, store::RecordNo record);

  DirectDeletes find_direct_deletes(store::Scope& scope);

  // Applies the stored decisions, newest first, as they will be once these direct deletes have begun and ended.
  void apply(store::Scope& scope, const DirectDeletes& deletes, Clusters& clusters, DecidedLinkVisitor visit);

 private:
  const store::View& view_;
  store::TableView members_;
  boost::unordered_flat_set<int64_t> gathered_;
};

// Makes and releases decisions.
class DecisionEdits {
 public:
  DecisionEdits(const store::View& view, store::Output& output);

  int64_t add(const char* kind, const std::optional<std::string>& comment);

  // Members of one group are held together, and those on different sides apart.
  void add_member(int64_t id, store::RecordNo record, int32_t group, std::optional<int32_t> side = {});

  // Returns its records. Fails if there is no such decision.
  std::vector<store::RecordNo> release(int64_t id);

  // Stores the direct deletes. Call it before the scope gets its new IDs.
  void store(const store::Scope& scope, const DirectDeletes& deletes);

  void finish();

 private:
  store::TableView decision_table_;
  store::TableView member_table_;
  store::Edits decisions_;
  store::Edits members_;
};

}  // namespace er::identity

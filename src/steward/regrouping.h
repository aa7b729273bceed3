#pragma once

#include <span>
#include <vector>

#include "identity/decisions.h"
#include "identity/id_assigner.h"
#include "steward/named_records.h"

namespace er::steward {

using Group = std::vector<store::RecordNo>;

// Groups of records, in one list.
class Groups {
 public:
  Groups() = default;
  Groups(std::initializer_list<std::span<const store::RecordNo>> groups) {
    for (const auto group : groups) add(group);
  }

  void add(std::span<const store::RecordNo> group) {
    records_.insert(records_.end(), group.begin(), group.end());
    ends_.push_back(records_.size());
  }
  size_t size() const { return ends_.size(); }
  std::span<const store::RecordNo> operator[](size_t i) const {
    return std::span(records_).first(ends_.at(i)).subspan(i == 0 ? 0 : ends_[i - 1]);
  }

 private:
  Group records_;
  std::vector<uint32_t> ends_;
};

// Fails unless the ID is live. The scope must not hold its records yet.
void gather_live_cluster(store::Scope& scope, const store::View& view, GlobalId id);

// Moves records between clusters just as a steward says, whatever the rules would make of them.
class Regrouping {
 public:
  explicit Regrouping(const store::View& view) : view_(view), scope_(view) {}

  // Each of these takes in whole clusters. The first two fail unless the ID or the records are live.
  Group take_cluster(GlobalId id);
  Group take_records(std::span<const NamedRecord> names);
  void take(store::RecordNo record) { scope_.gather(record); }

  GlobalId id_of(store::RecordNo record) const { return scope_.id_of(record); }
  std::string name_of(store::RecordNo record);
  bool is_waiting(store::RecordNo record) const { return id_of(record) == no_id && scope_.was_in_xref(record); }
  pg::RowView row_of(store::RecordNo record) { return scope_.existing_record(record); }

  // All that were taken in, and those of them that have one ID.
  const Group& records() const { return scope_.gathered(); }
  Group members_of(GlobalId id) const;

  // What is left of each cluster that was taken in, without these sorted records, in the order of the IDs.
  Groups remainders(const Group& leaving) const;

  struct Order {
    Groups groups;                                     // each becomes one cluster; a record in none leaves xref
    identity::Action action = identity::Action::none;  // by default, what the manual calls that change
    bool persist = true;
    std::vector<std::pair<GlobalId, size_t>> kept_ids = {};  // each with the group that keeps it
  };
  identity::AssignedIds carry_out(store::Output& output, const Order& order);

 private:
  const store::View& view_;
  store::Scope scope_;
};

}  // namespace er::steward

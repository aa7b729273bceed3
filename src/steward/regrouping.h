#pragma once

#include <span>
#include <vector>

#include "identity/decisions.h"
#include "identity/id_assigner.h"

namespace er::steward {

using RecordList = std::vector<store::RecordNo>;

// Groups of records, in one list.
class RecordLists {
 public:
  RecordLists() = default;
  RecordLists(std::initializer_list<std::span<const store::RecordNo>> groups) {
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
  RecordList records_;
  std::vector<uint32_t> ends_;
};

// Fails unless the ID is live. The scope must not hold its records yet.
void gather_live_cluster(store::Scope& scope, GlobalId id);

// Moves records between clusters just as a steward says, whatever the rules would make of them.
class Regrouping {
 public:
  explicit Regrouping(const store::View& view) : scope_(view) {}

  // These bring whole clusters into the regrouping. The first two fail unless the ID or the records are live.
  RecordList take_cluster(GlobalId id);
  RecordList take_records(Datum rows);  // an array of (source, key) rows
  void take(store::RecordNo record) { scope_.gather(record); }

  GlobalId id_of(store::RecordNo record) const { return scope_.id_of(record); }
  std::string name_of(store::RecordNo record);
  bool is_waiting(store::RecordNo record) const { return id_of(record) == no_id && scope_.was_in_xref(record); }
  pg::RowView row_of(store::RecordNo record) { return scope_.existing_record(record); }

  // All records that were brought in, and those of them that have the given ID.
  const RecordList& records() const { return scope_.gathered(); }
  RecordList members_of(GlobalId id) const;

  // What is left of each cluster that was taken in, without these sorted records, in the order of the IDs.
  RecordLists remainders(const RecordList& leaving) const;

  struct Order {
    RecordLists groups;                                // each becomes one cluster; a record in none leaves xref
    identity::Action action = identity::Action::none;  // if none, it is worked out from the change
    bool persist = true;
    std::vector<std::pair<GlobalId, size_t>> kept_ids = {};  // each with the group that keeps it
  };
  identity::AssignedIds carry_out(store::Output& output, const Order& order);

 private:
  store::Scope scope_;
};

}  // namespace er::steward

#pragma once

#include <boost/unordered/unordered_flat_set.hpp>
#include <string>
#include <vector>

#include "identity/id_assigner.h"

namespace er::identity {

// The entity's guid_policy.
Policy policy_of(const catalog::Configuration& config);

// The change sets that wait for a steward, and those that did.
class Requests {
 public:
  struct Request {
    Action action;
    std::string status;
  };
  struct Member {
    GlobalId old_id;  // no_id for a new record
    store::RecordNo record;
    int32_t group;  // its proposed cluster, counted from 1
  };
  using MemberVisitor = FunctionRef<void(const Member&)>;

  explicit Requests(const store::View& view);

  // Fails if there is no such request.
  Request read(int64_t id);
  void for_each_member(int64_t id, MemberVisitor visit);

  // Brings in the other records of the record's pending request.
  void gather(store::Scope& scope, store::RecordNo record);

  void settle(store::Output& output, std::span<const int64_t> ids, const char* status);

  // Gives the scope's clusters their IDs under the policy, and raises a request for each change set that must wait. A
  // pending request that no change set repeats is superseded.
  AssignedIds assign_ids(store::Output& output, store::Scope& scope, const std::vector<Node>& clusters);

 private:
  int64_t raise(store::Output& output, Sorter& proposed);

  const store::View& view_;
  store::TableView requests_;
  store::TableView members_;
  store::TableView pending_;  // each record of a pending request
  boost::unordered_flat_set<int64_t> gathered_;
};

}  // namespace er::identity

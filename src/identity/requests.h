#pragma once

#include <boost/unordered/unordered_flat_set.hpp>
#include <string>
#include <vector>

#include "identity/id_assigner.h"

namespace er::identity {

// The entity's guid_policy.
Policy policy_of(const store::Entity& entity);

// The change sets that wait for a steward, and those that did.
class Requests {
 public:
  struct Member {
    GlobalId old_id;  // no_id for a new record
    store::RecordNo record;
    int32_t group;  // its proposed cluster, counted from 1

    bool operator==(const Member&) const = default;
  };
  struct Request {
    Action action;
    std::string status;
    std::vector<Member> members;
  };

  explicit Requests(store::Batch& batch);

  // Fails if there is no such request.
  Request read(int64_t id);
  void settle(int64_t id, const Request& request, const char* status);

  // Brings in the other records of the record's pending request.
  void gather(store::Scope& scope, store::RecordNo record);

  // Gives the scope's clusters their IDs under the policy, and raises a request for each change set that must wait. A
  // pending request that no change set repeats is superseded.
  store::Counts assign_ids(store::Scope& scope, const std::vector<Node>& clusters);

  int64_t raised_count() const { return raised_count_; }
  void sync();

 private:
  void raise(const Request& request);

  store::Batch& batch_;
  store::VersionedTable requests_;
  store::VersionedTable pending_;  // each record of a pending request
  boost::unordered_flat_set<int64_t> gathered_;
  int64_t raised_count_ = 0;
};

}  // namespace er::identity

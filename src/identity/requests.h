#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "identity/id_assigner.h"

namespace er::identity {

// The entity's guid_policy.
Policy policy_of(const store::Entity& entity);

// The change sets that wait for a steward, and those that did.
class Requests {
 public:
  struct Request {
    Action action;
    std::string status;
    std::vector<int64_t> records;
    std::vector<int64_t> old_ids;  // no_id for a new record
    std::vector<int64_t> groups;   // the proposed cluster of each, counted from 1
  };

  explicit Requests(store::Batch& batch);

  // Fails if there is no such request.
  Request read(int64_t id);
  void settle(int64_t id, const char* status);

  // Brings in the other records of the record's pending request.
  void gather(store::Scope& scope, store::RecordNo record);

  // In a merge: load, judge each change set, and store. A pending request that no change set repeats is superseded.
  void load(store::Scope& scope);
  Verdict judge(const ChangeSet& set, const Policy& policy, const store::Scope& scope,
                const std::vector<Node>& clusters);
  void store();

  int64_t raised_count() const { return raised_count_; }

 private:
  void raise(const Request& request);

  store::Batch& batch_;
  store::VersionedTable requests_;
  store::VersionedTable pending_;  // each record of a pending request
  std::set<int64_t> gathered_;
  std::map<Node, int64_t> request_of_;
  std::set<int64_t> compared_;
  std::set<int64_t> unrepeated_;
  std::vector<Request> to_raise_;
  int64_t raised_count_ = 0;
};

}  // namespace er::identity

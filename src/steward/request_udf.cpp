// A steward's answers to a request.
#include <algorithm>
#include <map>
#include <numeric>

#include "identity/requests.h"
#include "steward/call.h"

namespace er::steward {
namespace {

using Request = identity::Requests::Request;

// Settles the request, and takes its records into the regrouping.
Request answer(Call& call, Regrouping& regrouping, const char* status) {
  const int64_t id = call.arguments.integer(1);
  identity::Requests requests(call.batch);
  Request request = requests.read(id);
  if (request.status != "pending") {
    throw Error(sqlstate::object_not_in_prerequisite_state,
                concat("request ", id, " is ", request.status, ", not pending"),
                "The entity's view \"requests\" lists those that are pending.");
  }

  bool is_current = true;
  for (size_t i = 0; i < request.records.size(); ++i) {
    const auto record = static_cast<store::RecordNo>(request.records[i]);
    regrouping.take(record);
    is_current = is_current &&
                 regrouping.id_of(record) == (request.old_ids[i] == no_id ? store::waiting_id : request.old_ids[i]);
  }
  if (!is_current || regrouping.records().size() != request.records.size()) {
    throw Error(sqlstate::object_not_in_prerequisite_state,
                concat("the records of request ", id, " have been regrouped since"),
                "Call er.run, which replaces the request if one is still needed.");
  }
  requests.settle(id, status);
  requests.store();
  return request;
}

// The group that has most of the ID's records.
size_t heir_of(GlobalId id, const Request& request) {
  std::map<int64_t, size_t> shared;
  for (size_t i = 0; i < request.records.size(); ++i) {
    if (id != no_id && request.old_ids[i] == id) ++shared[request.groups[i]];
  }
  if (shared.empty()) {
    throw Error(sqlstate::invalid_parameter_value, concat("keep_id ", id, " is none of the request's IDs"),
                "Give one of its global_ids, or leave it out.");
  }
  return std::ranges::max_element(shared, {}, [](const auto& group) { return group.second; })->first - 1;
}

}  // namespace

ER_FUNCTION(er_approve) {
  return run_call(fcinfo, "approve", [](Call& call) {
    Regrouping regrouping(call.batch);
    const Request request = answer(call, regrouping, "approved");
    Regrouping::Order order{.groups = {}, .persist = call.policy.ruling(request.action).persist};
    for (size_t i = 0; i < request.records.size(); ++i) {
      order.groups.resize(std::max<size_t>(order.groups.size(), request.groups[i]));
      order.groups.at(request.groups[i] - 1).push_back(static_cast<store::RecordNo>(request.records[i]));
    }
    if (const auto keep_id = call.arguments.optional_integer(2))
      order.kept_ids = {{*keep_id, heir_of(*keep_id, request)}};
    call.carry_out(regrouping, order);
  });
}

ER_FUNCTION(er_reject) {
  return run_call(fcinfo, "reject", [](Call& call) {
    Regrouping regrouping(call.batch);
    answer(call, regrouping, "rejected");
    std::vector<Group> groups = regrouping.remainders({});
    for (const store::RecordNo record : regrouping.members_of(store::waiting_id)) groups.push_back({record});

    std::vector<int32_t> sides(groups.size());
    std::iota(sides.begin(), sides.end(), 0);
    call.decide(groups, sides);
    call.carry_out(regrouping, {groups});
  });
}

}  // namespace er::steward

// A steward's answers to a request.
#include <algorithm>
#include <numeric>

#include "identity/requests.h"
#include "steward/call.h"

namespace er::steward {
namespace {

using Member = identity::Requests::Member;

// A request's action, and its records, each as (proposed cluster, record).
struct Proposal {
  identity::Action action;
  std::vector<std::pair<int32_t, store::RecordNo>> members = {};
};

// Settles the request, and takes its records into the regrouping.
Proposal answer(Call& call, Regrouping& regrouping, const char* status) {
  const int64_t id = call.arguments.integer(1);
  identity::Requests requests(call.batch.view);
  const identity::Requests::Request request = requests.read(id);
  if (request.status != "pending") {
    throw Error(sqlstate::object_not_in_prerequisite_state,
                concat("request ", id, " is ", request.status, ", not pending"),
                "The entity's view \"requests\" lists those that are pending.");
  }

  bool is_current = true;
  Proposal proposal{request.action};
  requests.for_each_member(id, [&](const Member& member) {
    proposal.members.emplace_back(member.group, member.record);
    regrouping.take(member.record);
    is_current = is_current && (member.old_id == no_id ? regrouping.is_waiting(member.record)
                                                       : regrouping.id_of(member.record) == member.old_id);
  });
  if (!is_current || regrouping.records().size() != proposal.members.size()) {
    throw Error(sqlstate::object_not_in_prerequisite_state,
                concat("the records of request ", id, " have been regrouped since"),
                "Call er.run, which replaces the request if one is still needed.");
  }
  requests.settle(call.batch.writer, {&id, 1}, status);
  return proposal;
}

RecordLists proposed_groups(std::vector<std::pair<int32_t, store::RecordNo>> members) {
  std::ranges::sort(members);
  RecordLists groups;
  RecordList group;
  for (size_t i = 0; i < members.size(); ++i) {
    group.push_back(members[i].second);
    if (i + 1 == members.size() || members[i + 1].first != members[i].first) groups.add(std::exchange(group, {}));
  }
  return groups;
}

// The first of the groups that have most of the ID's records.
size_t heir_of(GlobalId id, const RecordLists& groups, const Regrouping& regrouping) {
  size_t heir = 0;
  ptrdiff_t most = 0;
  for (size_t i = 0; i < groups.size() && id != no_id; ++i) {
    const auto shared = std::ranges::count(groups[i], id, [&](store::RecordNo it) { return regrouping.id_of(it); });
    if (shared > most) heir = i;
    most = std::max(most, shared);
  }
  if (most > 0) return heir;
  throw Error(sqlstate::invalid_parameter_value, concat("keep_id ", id, " is none of the request's IDs"),
              "Give one of its global_ids, or leave it out.");
}

}  // namespace

ER_FUNCTION(er_approve) {
  return run_call(fcinfo, "approve", [](Call& call) {
    Regrouping regrouping(call.batch.view);
    Proposal proposal = answer(call, regrouping, "approved");
    Regrouping::Order order{.groups = proposed_groups(std::move(proposal.members)),
                            .persist = call.policy.ruling(proposal.action).persist};
    if (const auto keep_id = call.arguments.optional_integer(2))
      order.kept_ids = {{*keep_id, heir_of(*keep_id, order.groups, regrouping)}};
    call.carry_out(regrouping, order);
  });
}

ER_FUNCTION(er_reject) {
  return run_call(fcinfo, "reject", [](Call& call) {
    Regrouping regrouping(call.batch.view);
    answer(call, regrouping, "rejected");
    RecordLists groups = regrouping.remainders({});
    for (const store::RecordNo& record : regrouping.records()) {
      if (regrouping.is_waiting(record)) groups.add({&record, 1});
    }

    std::vector<int32_t> sides(groups.size());
    std::iota(sides.begin(), sides.end(), 0);
    call.decide(groups, sides);
    call.carry_out(regrouping, {.groups = std::move(groups)});
  });
}

}  // namespace er::steward

// The calls with which a steward says which records belong together.
#include <algorithm>

#include "base/vectors.h"
#include "identity/reviews.h"
#include "steward/call.h"

namespace er::steward {
namespace {

using identity::Action;

void join(Call& call, Regrouping& regrouping, std::optional<GlobalId> keep_id) {
  Regrouping::Order order{{regrouping.records()}, Action::merge, call.policy.persists_when_manual(Action::merge)};
  if (keep_id) order.kept_ids = {{*keep_id, 0}};
  call.decide(order.groups);
  call.carry_out(regrouping, order);
}

// The records become one cluster, and are kept apart from those that they leave, which keep their IDs.
void gather(Call& call, Regrouping& regrouping, RecordList records, Action action, GlobalId target = no_id) {
  sort_and_drop_repeats(records);
  Regrouping::Order order{regrouping.remainders(records), action, call.policy.persists_when_manual(action)};
  for (size_t i = 0; order.persist && i < order.groups.size(); ++i) {
    order.kept_ids.emplace_back(regrouping.id_of(order.groups[i].front()), i);
  }
  if (order.persist && target != no_id) order.kept_ids.emplace_back(target, order.groups.size());

  std::vector<int32_t> sides(order.groups.size(), 0);
  sides.push_back(1);
  order.groups.add(records);
  call.decide(order.groups, sides);
  call.carry_out(regrouping, order);
}

}  // namespace

ER_FUNCTION(er_merge) {
  return run_call(fcinfo, "merge", [](Call& call) {
    std::vector<GlobalId> ids;
    for (const pg::Value id : pg::elements_of(call.arguments.required(1))) {
      if (!id) throw Error(sqlstate::null_value_not_allowed, "global_ids holds a NULL", "Give live IDs.");
      ids.push_back(DatumGetInt64(*id));
    }
    sort_and_drop_repeats(ids);
    if (ids.size() < 2) {
      throw Error(sqlstate::invalid_parameter_value, "a merge takes two different IDs or more",
                  "Give them as in ARRAY[17, 42].");
    }
    const std::optional<GlobalId> keep_id = call.arguments.optional_integer(2);
    if (keep_id && !std::ranges::binary_search(ids, *keep_id)) {
      throw Error(sqlstate::invalid_parameter_value, concat("keep_id ", *keep_id, " is none of the IDs to merge"),
                  "Give one of them, or leave it out.");
    }

    Regrouping regrouping(call.batch.view);
    for (const GlobalId id : ids) regrouping.take_cluster(id);
    join(call, regrouping, keep_id);
  });
}

ER_FUNCTION(er_split) {
  return run_call(fcinfo, "split", [](Call& call) {
    const GlobalId id = call.arguments.integer(1);
    Regrouping regrouping(call.batch.view);
    const RecordList members = regrouping.take_cluster(id);
    const RecordList leaving = regrouping.take_records(call.arguments.required(2));
    for (const store::RecordNo record : leaving) {
      if (regrouping.id_of(record) == id) continue;
      throw Error(sqlstate::invalid_parameter_value, concat(regrouping.name_of(record), " does not have ID ", id),
                  "To take records from several clusters, use er.create_group.");
    }
    if (leaving.size() == members.size()) {
      throw Error(sqlstate::invalid_parameter_value, concat("the split would take every record out of ID ", id),
                  "Name only those that should leave.");
    }
    gather(call, regrouping, leaving, Action::split);
  });
}

ER_FUNCTION(er_create_group) {
  return run_call(fcinfo, "create_group", [](Call& call) {
    Regrouping regrouping(call.batch.view);
    gather(call, regrouping, regrouping.take_records(call.arguments.required(1)), Action::create);
  });
}

ER_FUNCTION(er_rearrange) {
  return run_call(fcinfo, "rearrange", [](Call& call) {
    const GlobalId id = call.arguments.integer(2);
    Regrouping regrouping(call.batch.view);
    RecordList records = regrouping.take_cluster(id);
    std::ranges::copy(regrouping.take_records(call.arguments.required(1)), std::back_inserter(records));
    gather(call, regrouping, std::move(records), Action::rearrange, id);
  });
}

ER_FUNCTION(er_review) {
  return run_call(fcinfo, "review", [](Call& call) {
    identity::Reviews reviews(call.batch.view);
    const auto [a, b] = reviews.records_of(call.arguments.integer(1));
    reviews.remove(call.batch.writer, call.arguments.integer(1));

    Regrouping regrouping(call.batch.view);
    regrouping.take(a);
    regrouping.take(b);
    if (std::ranges::count(regrouping.records(), a) == 0 || std::ranges::count(regrouping.records(), b) == 0)
      throw catalog::damage(concat("a record of review ", call.arguments.integer(1), " is missing"));
    if (call.arguments.flag(2)) return join(call, regrouping, {});

    // While a request is pending, the two may share an ID or have none. Then only they are kept apart.
    const auto cluster_of = [&, is_settled = regrouping.id_of(a) != regrouping.id_of(b)](store::RecordNo record) {
      const GlobalId id = regrouping.id_of(record);
      return is_settled && id > no_id ? regrouping.members_of(id) : RecordList{record};
    };
    call.decide({cluster_of(a), cluster_of(b)}, {0, 1});
  });
}

}  // namespace er::steward

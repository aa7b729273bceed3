#include "steward/call.h"

#include "identity/requests.h"
#include "run/batch_shell.h"
#include "run/steps.h"

namespace er::steward {

int64_t Call::decide(const RecordLists& groups, const std::vector<int32_t>& sides) {
  identity::DecisionEdits decisions(batch.view, batch.writer);
  const int64_t id = decisions.add(kind, arguments.optional_text(arguments.size() - 1));
  for (size_t group = 0; group < groups.size(); ++group) {
    for (const store::RecordNo record : groups[group]) {
      decisions.add_member(id, record, static_cast<int32_t>(group),
                           sides.empty() ? std::nullopt : std::optional(sides[group]));
      to_match.push_back(record);
    }
  }
  decisions.finish();
  return id;
}

void Call::carry_out(Regrouping& regrouping, const Regrouping::Order& order) {
  const run::TimedStep step(batch.add_step(kind));
  identity::AssignedIds assigned = regrouping.carry_out(batch.writer, order);
  step->counts = assigned.counts;
  to_publish = std::move(assigned.changed);
}

Datum run_call(FunctionCallInfo info, const char* kind, FunctionRef<void(Call&)> work) {
  const pg::Arguments arguments(info);
  const run::BatchCall batch_call{.entity = arguments.text(0),
                                  .kind = kind,
                                  .access = catalog::Access::steward,
                                  .comment = arguments.optional_text(arguments.size() - 1)};
  run::run_batch(batch_call, [&](run::OpenBatch& batch) {
    run::Steps steps(batch);
    Call call{arguments, batch, kind, identity::policy_of(batch.view.config)};
    work(call);
    steps.publish_later(std::move(call.to_publish));
    if (!call.to_match.empty() && !steps.merge_again(std::move(call.to_match))) {
      pg::notice("new rules or staged records are waiting, so the next run will match these records again");
    }
    steps.publish_waiting();
    steps.finish();
    return std::string();
  });
  return 0;
}

}  // namespace er::steward

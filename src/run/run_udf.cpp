// er.run and its three steps.
#include "catalog/entity.h"
#include "pg/names.h"
#include "pg/snapshot.h"
#include "run/batch_shell.h"
#include "run/inputs.h"
#include "run/steps.h"

namespace er::run {
namespace {

std::vector<std::string> guards_to_skip(const catalog::Entity& entity, const std::optional<std::string>& list) {
  if (!list) return {};
  std::vector<std::string> known = entity.config().source_names();
  for (const catalog::MatchRule& rule : entity.config().all_match_rules) {
    if (rule.method == catalog::MatchRule::Method::pairs) known.push_back(rule.name);
  }
  return pg::resolve_names(*list, "skip_guard", known, "source");
}

// er.run and er.stage take (entity, as_of, sources, validate, skip_guard, rebuild, wait).
StageOptions stage_options(const catalog::Entity& entity, const pg::Arguments& arguments) {
  StageOptions options{.sources = {},
                       .skip_guard = guards_to_skip(entity, arguments.optional_text(4)),
                       .validates = arguments.flag(3),
                       .rebuild = arguments.flag(5)};
  if (arguments[2])
    options.sources = pg::resolve_names(arguments.text(2), "sources", entity.config().source_names(), "source");
  return options;
}

int64_t count_common_keys(Batch& batch) {
  int64_t count = 0;
  store::TableView(batch.view, catalog::tables.common_keys).scan([&](const pg::StoredRow&) { ++count; });
  return count;
}

std::string changes_in(const store::Counts& counts) {
  return concat(counts.inserted, " new, ", counts.updated, " updated, ", counts.deleted, " deleted");
}

std::string summary_of(Batch& batch, const Steps& steps) {
  const auto [rows, golden] = Totals(batch);
  std::string text = concat(rows.read, " rows read; records: ", changes_in(rows), ", ", rows.rejected,
                            " rejected; golden: ", changes_in(golden));
  for (const LoggedStep& step : batch.steps) {
    const store::Counts& counts = step.counts;
    if (step.name == "survive" && !step.dataset.empty() && counts.inserted + counts.updated + counts.deleted > 0)
      text += concat("; golden_", step.dataset, ": ", changes_in(counts));
  }
  if (batch.bad_value_count > 0) text += concat("; rows with bad values: ", batch.bad_value_count, " (see violations)");
  if (const int64_t count = count_common_keys(batch); count > 0) text += concat("; common keys: ", count);
  if (steps.raised_requests() > 0) text += concat("; new requests: ", steps.raised_requests());
  for (const std::string& remark : batch.remarks) text += concat("; ", remark);
  return text;
}

// The entity is the first argument, as_of the second, and rebuild and wait are the last.
void run_steps(FunctionCallInfo call, const char* kind,
               FunctionRef<void(Steps&, const catalog::Entity&, const pg::Arguments&)> work) {
  const pg::Arguments arguments(call);
  const BatchCall batch_call{.entity = arguments.text(0),
                             .kind = kind,
                             .locking = Locking::of(arguments.required(arguments.size() - 1)),
                             .rebuilds = arguments.flag(arguments.size() - 2),
                             .logs_failure_of = call};
  run_batch(batch_call, [&](OpenBatch& batch) {
    batch.set_business_date(arguments, 1);
    Steps steps(batch);
    work(steps, batch.entity, arguments);
    steps.finish();
    return summary_of(batch, steps);
  });
}

}  // namespace

ER_PROCEDURE(er_run) {
  run_steps(fcinfo, "run", [](Steps& steps, const catalog::Entity& entity, const pg::Arguments& arguments) {
    StageOptions options = stage_options(entity, arguments);
    options.later_inputs = queries_of_pairs(entity);
    steps.stage(options);
    steps.merge(options.skip_guard, options.rebuild);
    steps.survive(options.rebuild);
  });
}

ER_PROCEDURE(er_stage) {
  run_steps(fcinfo, "stage", [](Steps& steps, const catalog::Entity& entity, const pg::Arguments& arguments) {
    steps.stage(stage_options(entity, arguments));
  });
}

ER_PROCEDURE(er_merge_records) {
  run_steps(fcinfo, "merge_records", [](Steps& steps, const catalog::Entity& entity, const pg::Arguments& arguments) {
    for (const std::string& query : queries_of_pairs(entity)) pg::lock_inputs(query);
    pg::ReadSnapshot::renew();
    steps.merge(guards_to_skip(entity, arguments.optional_text(2)), arguments.flag(3));
  });
}

ER_PROCEDURE(er_survive_records) {
  run_steps(fcinfo, "survive_records", [](Steps& steps, const catalog::Entity&, const pg::Arguments& arguments) {
    steps.survive(arguments.flag(2));
  });
}

}  // namespace er::run

#include "base/vectors.h"
#include "pg/arguments.h"
#include "pg/names.h"
#include "pg/snapshot.h"
#include "quality/rules.h"
#include "run/inputs.h"
#include "run/reapply/reapply.h"
#include "run/transactions.h"

namespace er::run {
namespace {

enum Argument : size_t { entities, suites, block_size, commit_interval, workers, on_behalf_of, wait };

size_t count_in(const pg::Arguments& arguments, Argument position, const char* name, int32_t most) {
  const int32_t count = DatumGetInt32(arguments.required(position));
  if (count >= 1 && count <= most) return count;
  throw Error(sqlstate::invalid_parameter_value, concat(name, " cannot be ", count),
              concat("Give a number from 1 to ", most, "."));
}

std::vector<std::string> entities_in(const std::string& list) {
  std::vector<std::string> names =
      catalog::Entity::exists(list) ? std::vector{list} : pg::parse_names(list, "entities");
  if (names.empty()) throw Error(sqlstate::invalid_parameter_value, "entities is empty", "Name an entity.");
  return names;
}

// A suite whose rules have all been dropped still counts, until that has taken effect.
std::vector<std::string> suites_in(const std::string& list, const std::vector<std::string>& entities) {
  const auto snapshot = pg::ReadSnapshot::fresh();  // the entities may just have been migrated
  std::vector<std::string> known;
  for (const std::string& name : entities) {
    Session session(name, catalog::Access::runner, Locking::none());
    for (const quality::Rules& rules : {quality::Rules::configured(session.entity().config()),
                                        quality::Rules::in_effect(session.entity().config())}) {
      for (const quality::Rule& rule : rules.all()) known.push_back(rule.suite);
    }
  }
  sort_and_drop_repeats(known);
  return pg::resolve_names(list, "suites", known, "suite");
}

void check_caller_holds(const std::string& role) {
  if (pg::call([&] { return is_member_of_role(GetUserId(), get_role_oid(role.c_str(), false)); })) return;
  throw Error(sqlstate::insufficient_privilege,
              concat("permission denied to act on behalf of role ", quoted_name(role)),
              "Name a role of which you are a member.");
}

}  // namespace

ER_PROCEDURE(er_reapply) {
  constexpr int32_t most_workers = 64;
  const pg::Arguments arguments(fcinfo);
  const Locking locking = Locking::of(arguments.required(wait));
  const std::vector<std::string> names = referenced_first(entities_in(arguments.text(entities)), locking);
  ReapplyOptions options{.suites = {},
                         .pace = {count_in(arguments, block_size, "block_size", INT32_MAX),
                                  count_in(arguments, commit_interval, "commit_interval", INT32_MAX)},
                         .workers = {},
                         .on_behalf_of = arguments.optional_text(on_behalf_of),
                         .locking = locking,
                         .commits = may_commit(fcinfo)};
  if (arguments[suites]) options.suites = suites_in(arguments.text(suites), names);
  if (arguments[workers]) options.workers = count_in(arguments, workers, "workers", most_workers);
  if (options.on_behalf_of) {
    pg::explained("in on_behalf_of", "Name a role of which you are a member.",
                  [&] { check_caller_holds(*options.on_behalf_of); });
  }
  for (const std::string& entity : names) pg::notice(Reapply(entity, options).run());
}

}  // namespace er::run

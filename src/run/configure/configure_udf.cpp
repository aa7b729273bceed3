// The shell of the procedures that change configuration. Each is carried out by its namesake in schema er_internal.
#include <set>

#include "base/text.h"
#include "match/conflict_rules.h"
#include "match/matcher.h"
#include "pg/arguments.h"
#include "pg/names.h"
#include "quality/compiled_rules.h"
#include "quality/references.h"
#include "run/configure/search_path.h"
#include "run/hooks.h"
#include "run/session.h"
#include "store/view.h"
#include "survive/publish/composer.h"

extern "C" {
#include <parser/parse_type.h>
}

namespace er::run {
namespace {

// Compiles all of the entity's rules, in every ruleset, so that a bad one fails when it is given and not at night.
void check_rules(catalog::Entity& entity) {
  const store::View view(entity);
  const catalog::Configuration& config = view.config;
  const match::Matcher matcher(view, config.all_match_rules);
  const match::ConflictRules conflicts(view, config.all_match_rules);
  const quality::References references(view);
  const quality::Rules quality_rules = quality::Rules::configured(config);
  for (const catalog::Dataset& dataset : config.datasets) {
    for (const quality::Phase phase : {quality::Phase::source, quality::Phase::golden})
      quality::CompiledRules::of(quality_rules, phase, dataset);
    const survive::Composer enabled(config, config.survivorship_of(dataset), 0);
  }
  for (const catalog::Survivorship& setting : config.survivorship) const survive::Composer composer(config, setting, 0);
}

std::string qualified_type(const std::string& name) {
  Oid type = InvalidOid;
  int32 typmod = -1;
  pg::explained(concat("in the type ", name), "Write it as in CREATE TABLE.",
                [&] { pg::call([&] { parseTypeString(name.c_str(), &type, &typmod, {}); }); });
  const pg::LocalSettings setting("search_path", "pg_catalog");
  return pg::call([&] { return format_type_with_typemod(type, typmod); });
}

// Names of objects are looked up now, under the caller's search path, and passed on with their schemas.
std::string qualified_name(const std::string& argument, const std::string& name) {
  if (argument == "routine") return hook_name(name);
  return argument == "type" ? qualified_type(name) : pg::relation_name(pg::find_relation(name));
}

// The call of the procedure of the same name in er_internal, with the same arguments.
class NamesakeCall {
 public:
  explicit NamesakeCall(FunctionCallInfo call) : routine_(pg::Arguments(call).routine_name()) {
    static const std::set<std::string> naming_objects{"template", "relation", "verified", "routine", "type"};
    const pg::Arguments given(call);
    for (const pg::Arguments::Declared& argument : given.declared()) {
      const size_t i = parameters_.size();
      parameters_.emplace_back(given.type(i), argument.defaults_to_null ? given[i] : given.required(i));
      if (naming_objects.contains(argument.name)) parameters_.back() = qualified_name(argument.name, given.text(i));
      placeholders_.push_back(concat("$", i + 1));
      logged_.push_back(concat(pg::literal(argument.name), ", $", i + 1));
    }
  }

  std::string sql() const {
    return concat("CALL er_internal.", pg::identifier(routine_), "(", join(placeholders_), ")");
  }
  const std::string& routine() const { return routine_; }
  const pg::Parameters& parameters() const { return parameters_; }

  void log(const catalog::Entity& entity) const {
    entity.execute(concat("SELECT er_internal.log_configuration(", pg::literal(routine_), ", jsonb_build_object(",
                          join(logged_), "))"),
                   parameters_);
  }

 private:
  std::string routine_;
  pg::Parameters parameters_;
  std::vector<std::string> placeholders_;
  std::vector<std::string> logged_;
};

void check_rules_without(catalog::Entity& entity, const std::string& attribute) {
  const auto refuse = [&](const std::exception& error) {
    throw Error(sqlstate::dependent_objects_still_exist, concat("a rule still uses attribute ", quoted_name(attribute)),
                "Change or drop the rule first.", concat("Without it: ", error.what()));
  };
  try {
    check_rules(entity);
  } catch (const pg::ServerError& error) {
    if (error.data().sqlerrcode != ERRCODE_UNDEFINED_COLUMN) throw;
    refuse(error);
  } catch (const Error& error) {
    refuse(error);
  }
}

}  // namespace

ER_PROCEDURE(er_configure) {
  const std::string name = pg::Arguments(fcinfo).text(0);
  const NamesakeCall namesake(fcinfo);
  CallersPath path(namesake.parameters());
  Session session(name, catalog::Access::owner, Locking::endless());
  catalog::Entity& entity = session.entity();
  // Only the procedures that add something take SQL from their caller.
  if (namesake.routine().starts_with("add_")) path.add_to(entity);
  session.follow_search_path();
  namesake.log(entity);
  entity.execute(namesake.sql(), namesake.parameters());
  if (!catalog::Entity::exists(name)) return;
  entity.forget_config();
  path.refuse_changed_meanings(entity);
  namesake.routine() == "drop_column" ? check_rules_without(entity, pg::Arguments(fcinfo).text(1))
                                      : check_rules(entity);
}

// The same for an operator's part of the configuration, which holds no SQL.
ER_PROCEDURE(er_operate) {
  Session session(pg::Arguments(fcinfo).text(0), catalog::Access::runner, Locking::endless());
  const NamesakeCall namesake(fcinfo);
  namesake.log(session.entity());
  session.entity().execute(namesake.sql(), namesake.parameters());
}

ER_PROCEDURE(er_create_entity) {
  const std::string name = pg::Arguments(fcinfo).text(0);
  const NamesakeCall namesake(fcinfo);
  CallersPath path(namesake.parameters());
  if (!catalog::Entity::exists(name)) {
    const pg::LocalSettings setting("search_path", "pg_catalog, pg_temp");
    pg::execute("CALL er_internal.create_schema($1)", {name});
  }
  Session session(name, catalog::Access::owner, Locking::endless());
  session.entity().execute(namesake.sql(), namesake.parameters());
  path.add_to(session.entity());
  path.refuse_changed_meanings(session.entity());
  namesake.log(session.entity());
}

// Every session that takes the lock migrates its entity.
ER_PROCEDURE(er_migrate) {
  const Session session(pg::Arguments(fcinfo).text(0), catalog::Access::runner, Locking::endless());
}

}  // namespace er::run

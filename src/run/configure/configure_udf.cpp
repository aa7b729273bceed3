// The shell of the procedures that change configuration. Each is carried out by its namesake in schema er_internal.
#include <set>

#include "base/text.h"
#include "pg/arguments.h"
#include "pg/names.h"
#include "run/configure/check_rules.h"
#include "run/configure/search_path.h"
#include "run/hooks.h"
#include "run/session.h"

extern "C" {
#include <parser/parse_type.h>
}

namespace er::run {
namespace {

std::string qualified_type(const std::string& name) {
  Oid type = InvalidOid;
  int32 typmod = -1;
  pg::explained(concat("in the type ", name), "Write it as in CREATE TABLE.",
                [&] { pg::call([&] { parseTypeString(name.c_str(), &type, &typmod, {}); }); });
  pg::LocalSettings settings;
  settings.set("search_path", "pg_catalog");
  return pg::call([&] { return format_type_with_typemod(type, typmod); });
}

// Names of objects are looked up now, under the caller's search path, and passed on with their schemas.
std::string qualified_name(const std::string& argument, const std::string& name) {
  if (argument == "routine") return hook_name(name);
  return argument == "type" ? qualified_type(name) : pg::relation_name(pg::find_relation(name));
}

class Configuration {
 public:
  explicit Configuration(FunctionCallInfo call) : routine_(pg::Arguments(call).routine_name()) {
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

  std::string call() const {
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

ER_FUNCTION(er_configure) {
  const std::string name = pg::Arguments(fcinfo).text(0);
  const Configuration configuration(fcinfo);
  CallersPath path(configuration.parameters());
  Session session(name, catalog::Access::owner, Locking::endless());
  catalog::Entity& entity = session.entity();
  // No other call gives any SQL.
  if (configuration.routine().starts_with("add_")) path.add_to(entity);
  session.follow_search_path();
  configuration.log(entity);
  entity.execute(configuration.call(), configuration.parameters());
  if (!catalog::Entity::exists(name)) return 0;
  entity.forget_config();
  path.refuse_changed_meanings(entity);
  configuration.routine() == "drop_column" ? check_rules_without(entity, pg::Arguments(fcinfo).text(1))
                                           : check_rules(entity);
  return 0;
}

// The same for an operator's part of the configuration, which holds no SQL.
ER_FUNCTION(er_operate) {
  Session session(pg::Arguments(fcinfo).text(0), catalog::Access::runner, Locking::endless());
  const Configuration configuration(fcinfo);
  configuration.log(session.entity());
  session.entity().execute(configuration.call(), configuration.parameters());
  return 0;
}

ER_FUNCTION(er_create_entity) {
  const std::string name = pg::Arguments(fcinfo).text(0);
  const Configuration configuration(fcinfo);
  CallersPath path(configuration.parameters());
  if (!catalog::Entity::exists(name)) {
    pg::LocalSettings settings;
    settings.set("search_path", "pg_catalog, pg_temp");
    pg::execute("CALL er_internal.create_schema($1)", {name});
  }
  Session session(name, catalog::Access::owner, Locking::endless());
  session.entity().execute(configuration.call(), configuration.parameters());
  path.add_to(session.entity());
  path.refuse_changed_meanings(session.entity());
  configuration.log(session.entity());
  return 0;
}

}  // namespace er::run

#include "run/configure/search_path.h"

#include "pg/memory.h"
#include "pg/names.h"
#include "pg/settings.h"
#include "stage/feed.h"

extern "C" {
#include <catalog/pg_namespace.h>
#include <parser/analyze.h>
#include <tcop/tcopprot.h>
}

namespace er::run {
namespace {

using Schemas = std::vector<std::string>;

Schemas schemas_on_path() {
  Schemas schemas;
  List* path = pg::call([] { return fetch_search_path(false); });
  for (int i = 0; i < list_length(path); ++i) {
    const Oid schema = list_nth_oid(path, i);
    if (!isTempNamespace(schema) && schema != PG_CATALOG_NAMESPACE)
      schemas.emplace_back(pg::call([&] { return get_namespace_name(schema); }));
  }
  return schemas;
}

Schemas schemas_of(const catalog::Entity& entity) {
  return pg::parse_names(entity.marker_row().search_path, "search_path");
}

// A rule's expression, or those of a feed.
struct UsersSql {
  std::string description;
  std::vector<std::string> given_as;   // arguments of the call that gave it
  std::function<std::string()> query;  // that holds it
};

std::vector<UsersSql> users_sql_of(const catalog::Entity& entity) {
  std::vector<UsersSql> all;
  const auto add = [&](const std::string& rule, const std::string& sql, const std::string& from) {
    if (sql.empty()) return;
    all.push_back({concat("rule ", quoted_name(rule)), {rule, sql}, [query = concat("SELECT ", sql, "\nFROM ", from)] {
                     return query;
                   }});
  };
  const auto records_of = [&](std::string_view dataset) {
    return pg::qualified(entity.name(), catalog::tables.records.name(dataset));
  };
  for (const catalog::MatchRule& rule : entity.config().all_match_rules) {
    if (rule.method == catalog::MatchRule::Method::key) add(rule.name, rule.keys, records_of(""));
    add(rule.name, rule.condition.value_or(""), concat(records_of(""), " a, ", records_of(""), " b"));
  }
  for (const catalog::QualityRule& rule : entity.config().configured.quality) {
    for (const std::string& sql : {rule.expression, rule.applies_when}) add(rule.name, sql, records_of(rule.dataset));
  }
  for (const catalog::Feed& feed : entity.config().feeds) {
    if (feed.mapping.empty() && feed.deleted_when.empty()) continue;
    all.push_back({feed.description(), {feed.source, feed.relation}, [&feed] { return stage::FeedQuery(feed).sql; }});
  }
  return all;
}

// The analysed query, in which each name has become an OID. Empty if it does not work under these schemas.
std::string meaning_of(const UsersSql& sql, const Schemas& schemas) {
  std::string meaning;
  try {
    pg::in_subtransaction([&] {
      const pg::ScratchMemory scratch;
      const pg::LocalSettings setting(
          "search_path", concat("pg_catalog, ", pg::identifiers(schemas), schemas.empty() ? "" : ", ", "pg_temp"));
      const std::string query = sql.query();
      meaning = pg::call([&] {
        auto* statement = linitial_node(RawStmt, pg_parse_query(query.c_str()));
        return nodeToString(parse_analyze_fixedparams(statement, query.c_str(), nullptr, 0, nullptr));
      });
    });
  } catch (const pg::ServerError& error) {
    const int category = ERRCODE_TO_CATEGORY(error.data().sqlerrcode);
    if (category != ERRCODE_SYNTAX_ERROR_OR_ACCESS_RULE_VIOLATION && category != ERRCODE_DATA_EXCEPTION &&
        category != ERRCODE_INVALID_SCHEMA_NAME)
      throw;
  } catch (const Error&) {
    // A source's relation has changed. The next run says how.
  }
  return meaning;
}

}  // namespace

CallersPath::CallersPath(const pg::Parameters& arguments) : schemas_(schemas_on_path()) {
  for (const pg::Parameter& argument : std::span(arguments).subspan(1)) {
    if (argument.value && argument.type == TEXTOID) given_texts_.emplace_back(pg::view_of(*argument.value));
  }
}

void CallersPath::add_to(catalog::Entity& entity) {
  Schemas schemas = earlier_schemas_.emplace(schemas_of(entity));
  for (const std::string& schema : schemas_) {
    if (std::ranges::count(schemas, schema) == 0) schemas.push_back(schema);
  }
  entity.execute("UPDATE er_entity SET search_path = $1 WHERE search_path <> $1", {pg::identifiers(schemas)});
  entity.forget_config();
}

void CallersPath::refuse_changed_meanings(const catalog::Entity& entity) const {
  if (!earlier_schemas_) return;
  const Schemas schemas = schemas_of(entity);
  for (const UsersSql& sql : users_sql_of(entity)) {
    const bool is_given = std::ranges::all_of(
        sql.given_as, [&](const std::string& text) { return std::ranges::count(given_texts_, text) > 0; });
    const Schemas& meant_under = is_given ? schemas_ : *earlier_schemas_;
    if (meant_under == schemas) continue;
    const std::string meant = meaning_of(sql, meant_under);
    if ((meant.empty() && !is_given) || meant == meaning_of(sql, schemas)) continue;
    throw Error(sqlstate::ambiguous_function,
                concat("a name in ", sql.description,
                       is_given ? " means something else on the entity's search path than on yours"
                                : " would change its meaning with the schemas on your search path"),
                concat("Give ", sql.description,
                       " with a schema before each function, operator and type that is not built in."),
                concat("The entity's path would be: ", pg::identifiers(schemas), "."));
  }
}

}  // namespace er::run

#include "run/inputs.h"

#include <set>
#include "pg/snapshot.h"

extern "C" {
#include <utils/varlena.h>
}

namespace er::run {
namespace {

void add_query(std::vector<std::string>& queries, const std::string& name) {
  const Datum given = pg::make_text(name);
  const Oid relation = pg::call([&] {
    return RangeVarGetRelid(makeRangeVarFromNameList(textToQualifiedNameList(DatumGetTextPP(given))), NoLock, true);
  });
  if (OidIsValid(relation)) queries.push_back(concat("TABLE ", name));
}

std::set<std::string> targets_of(const std::string& entity) {
  Session session(entity, catalog::Access::runner, Locking::none());
  std::set<std::string> targets;
  for (const catalog::Reference& reference : session.entity().config().references)
    targets.insert(reference.target_entity);
  return targets;
}

void place(const std::string& entity, std::set<std::string>& waiting, std::vector<std::string>& ordered) {
  if (waiting.erase(entity) == 0) return;
  pg::call([] { check_stack_depth(); });
  for (const std::string& target : targets_of(entity)) place(target, waiting, ordered);
  ordered.push_back(entity);
}

}  // namespace

std::vector<std::string> queries_of_sources(const catalog::Entity& entity) {
  std::vector<std::string> queries;
  for (const catalog::Feed& feed : entity.config().feeds) {
    if (entity.config().source(feed.source).is_enabled) add_query(queries, feed.relation);
  }
  return queries;
}

std::vector<std::string> queries_of_pairs(const catalog::Entity& entity) {
  std::vector<std::string> queries;
  for (const catalog::MatchRule& rule : entity.config().configured.match) {
    if (rule.method == catalog::MatchRule::Method::pairs) add_query(queries, rule.relation);
  }
  return queries;
}

std::vector<std::string> referenced_first(std::vector<std::string> entities, Locking locking) {
  std::ranges::sort(entities);
  for (const std::string& entity : entities) {
    if (catalog::Entity(entity).stored_format() < catalog::format_version)
      const Session migration(entity, catalog::Access::runner, locking);
  }
  const auto snapshot = pg::ReadSnapshot::fresh();  // shows the migrations
  std::set<std::string> waiting(entities.begin(), entities.end());
  std::vector<std::string> ordered;
  for (const std::string& entity : entities) place(entity, waiting, ordered);
  return ordered;
}

}  // namespace er::run

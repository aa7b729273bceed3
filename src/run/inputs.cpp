#include "run/inputs.h"

#include "pg/names.h"

extern "C" {
#include <catalog/namespace.h>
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

}  // namespace er::run

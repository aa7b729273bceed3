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

std::vector<std::string> queries_of_sources(const store::Entity& entity) {
  std::vector<std::string> queries;
  for (const store::ConfigRow& source : entity.config("er_sources")) {
    if (!source.flag("enabled")) continue;
    for (const store::ConfigRow& feed : entity.config("er_feeds", "source_name", source.text("source_name")))
      add_query(queries, feed.text("relation"));
  }
  return queries;
}

std::vector<std::string> queries_of_pairs(const store::Entity& entity) {
  std::vector<std::string> queries;
  for (const store::ConfigRow& rule : entity.rules("er_match_rules")) {
    if (rule.text("kind") == "pairs") add_query(queries, rule.text("relation"));
  }
  return queries;
}

}  // namespace er::run

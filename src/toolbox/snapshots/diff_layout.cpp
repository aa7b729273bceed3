#include "toolbox/snapshots/diff_layout.h"

#include "base/text.h"
#include "pg/names.h"

extern "C" {
#include <catalog/pg_class.h>
}

namespace er::toolbox {
namespace {

bool is_readable_table(Oid relation) {
  return pg::call([&] {
    const char kind = get_rel_relkind(relation);
    return (kind == RELKIND_RELATION || kind == RELKIND_PARTITIONED_TABLE || kind == RELKIND_MATVIEW) &&
           pg_class_aclcheck(relation, GetUserId(), ACL_SELECT) == ACLCHECK_OK;
  });
}

}  // namespace

DiffLayout::DiffLayout(const NamedRelation& before, const NamedRelation& after, const std::string& key,
                       const std::string& ignore)
    : old_side{before.name}, new_side{after.name} {
  std::vector<bool> old_is_settled(before.columns.size());
  std::vector<bool> new_is_settled(after.columns.size());
  for (const std::string& name : pg::parse_names(ignore, "ignore")) {
    if (const auto in_new = pg::find_column_loosely(after.columns, name)) {
      new_is_settled[*in_new] = true;
      if (!pg::find_column_loosely(before.columns, name)) continue;
    }
    old_is_settled[before.require(name)] = true;
  }

  const std::vector<std::optional<size_t>> namesakes = before.namesakes_in(after);
  std::vector<size_t> old_key;
  for (const std::string& name : key_names(key)) {
    old_key.push_back(before.require(name));
    if (!namesakes[old_key.back()]) pg::require_column(after.columns, before.columns[old_key.back()].name, after.name);
    if (!old_is_settled[old_key.back()]) continue;
    throw Error(sqlstate::invalid_parameter_value, concat("column ", quoted_name(name), " is in both key and ignore"),
                "Take it out of one of them.");
  }

  std::vector<std::string> old_list;
  std::vector<std::string> new_list;
  std::vector<std::string> unpaired;
  bool needs_cast = false;
  key_parts.resize(old_key.size());
  for (size_t i = 0; i < before.columns.size(); ++i) {
    if (old_is_settled[i]) continue;
    const std::optional<size_t> namesake = namesakes[i];
    if (!namesake) {
      unpaired.push_back(concat(before.name, ".", pg::identifier(before.columns[i].name)));
      continue;
    }
    new_is_settled[*namesake] = true;
    for (size_t part = 0; part < old_key.size(); ++part) {
      if (old_key[part] == i) key_parts[part] = columns.size();
    }
    const ColumnPair pair(before, i, after, *namesake);
    columns.push_back(pair.common);
    old_list.push_back(pair.first_sql);
    new_list.push_back(pair.second_sql);
    old_side.picks.push_back(i);
    new_side.picks.push_back(*namesake);
    needs_cast = needs_cast || pair.needs_cast;
  }

  // SELECT * is preferred: a whole row of a table can be fetched again, while any other row must be copied.
  const bool are_alike = columns.size() == before.columns.size() && columns.size() == after.columns.size() &&
                         std::ranges::is_sorted(new_side.picks);
  const bool picks = !are_alike && !needs_cast && is_readable_table(before.oid) && is_readable_table(after.oid);
  const auto settle = [&](SideQuery& side, const NamedRelation& relation, const std::vector<std::string>& list) {
    side.query = concat("SELECT ", picks ? "*" : join(list), " FROM ", relation.name);
    side.columns = picks ? relation.columns : columns;
    if (!picks) side.picks.clear();
  };
  settle(old_side, before, old_list);
  settle(new_side, after, new_list);

  for (size_t i = 0; i < after.columns.size(); ++i) {
    if (!new_is_settled[i]) unpaired.push_back(concat(after.name, ".", pg::identifier(after.columns[i].name)));
  }
  if (!unpaired.empty()) {
    pg::notice(concat("columns that only one side has are not compared: ", join(unpaired)),
               "List them in ignore, or rename them through a view.");
  }
}

}  // namespace er::toolbox

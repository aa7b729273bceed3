#include "pg/names.h"

#include "base/text.h"

extern "C" {
#include <utils/varlena.h>
}

namespace er::pg {
namespace {

std::string loose_form(std::string_view name) {
  std::string form;
  append_folded(form, trim(to_utf8(name)));
  return form;
}

}  // namespace

std::string identifier(std::string_view name) {
  const std::string terminated(name);
  return call([&] { return quote_identifier(terminated.c_str()); });
}

std::string identifiers(std::span<const std::string> names) {
  std::vector<std::string> quoted(names.size());
  std::ranges::transform(names, quoted.begin(), identifier);
  return join(quoted);
}

std::string qualified(std::string_view schema, std::string_view name) {
  return concat(identifier(schema), ".", identifier(name));
}

std::string literal(std::string_view text) {
  const std::string terminated(text);
  return call([&] { return quote_literal_cstr(terminated.c_str()); });
}

std::vector<std::string> parse_names(std::string_view list, std::string_view argument) {
  std::string scratch(list);
  List* parsed = NIL;
  if (!call([&] { return SplitIdentifierString(scratch.data(), ',', &parsed); })) {
    throw Error(sqlstate::syntax_error, concat(argument, " is not a list of names: ", list),
                "Separate names with commas, and put double quotes around one with capitals, spaces or signs.");
  }
  std::vector<std::string> names;
  names.reserve(list_length(parsed));
  for (int i = 0; i < list_length(parsed); ++i) names.emplace_back(static_cast<const char*>(list_nth(parsed, i)));
  return names;
}

std::vector<std::string> resolve_names(const std::string& list, std::string_view argument,
                                       const std::vector<std::string>& known, std::string_view kind) {
  if (std::ranges::count(known, list) > 0) return {list};
  Columns candidates;
  for (const std::string& name : known) candidates.push_back({.name = name});
  std::vector<std::string> names = parse_names(list, argument);
  for (std::string& name : names) {
    const std::optional<size_t> found = find_column_loosely(candidates, name);
    if (!found) {
      throw Error(sqlstate::undefined_object,
                  concat(argument, " names ", quoted_name(name), ", which is no ", kind, " of the entity"),
                  suggest(name, known, concat(kind, "s")));
    }
    name = known[*found];
  }
  return names;
}

Oid find_relation(std::string_view name, const std::string& hint) {
  const Datum given = make_text(name);
  Oid relation = InvalidOid;
  explained(concat("looking for the relation ", name), hint, [&] {
    relation = call([&] {
      const RangeVar* parsed = makeRangeVarFromNameList(textToQualifiedNameList(DatumGetTextPP(given)));
      return RangeVarGetRelid(parsed, AccessShareLock, false);
    });
  });
  return relation;
}

std::string relation_name(Oid relation) {
  return qualified(call([&] { return get_namespace_name_or_temp(get_rel_namespace(relation)); }),
                   call([&] { return get_rel_name(relation); }));
}

std::optional<size_t> find_column_loosely(std::span<const Column> columns, std::string_view name) {
  std::optional<size_t> found = find_column(columns, name);
  if (found) return found;
  const std::string wanted = loose_form(name);
  for (size_t i = 0; i < columns.size(); ++i) {
    if (columns[i].is_dropped || loose_form(columns[i].name) != wanted) continue;
    if (found) {
      throw Error(sqlstate::ambiguous_column,
                  concat("both ", quoted_name(columns[*found].name), " and ", quoted_name(columns[i].name),
                         " could be column ", quoted_name(name)),
                  "Name one of them exactly, in double quotes.");
    }
    found = i;
  }
  return found;
}

const Column& require_column_loosely(std::span<const Column> columns, std::string_view name, std::string_view owner) {
  const std::optional<size_t> found = find_column_loosely(columns, name);
  return columns[found ? *found : require_column(columns, name, owner)];
}

}  // namespace er::pg

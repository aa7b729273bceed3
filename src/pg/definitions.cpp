#include "pg/definitions.h"

#include <map>
#include <set>

#include "base/bytes.h"
#include "base/hash.h"
#include "base/interrupt.h"
#include "pg/extension_settings.h"
#include "pg/memory.h"

extern "C" {
#include <access/genam.h>
#include <catalog/pg_cast.h>
#include <catalog/pg_constraint.h>
#include <catalog/pg_database.h>
#include <catalog/pg_enum.h>
#include <catalog/pg_language.h>
#include <catalog/pg_operator.h>
#include <catalog/pg_proc.h>
#include <commands/extension.h>
#include <mb/pg_wchar.h>
#include <optimizer/optimizer.h>
#include <parser/scansup.h>
#include <utils/catcache.h>
#include <utils/fmgroids.h>
#include <utils/inval.h>
#include <utils/ruleutils.h>
#include <utils/typcache.h>
}

namespace er::pg {
namespace {

// Copies of the fixed parts of the catalog rows that have this first key.
template <typename Form>
std::vector<Form> rows_of(SysCacheIdentifier cache, Datum key) {
  CatCList* list = call([&] { return SearchSysCacheList1(cache, key); });
  std::vector<Form> rows(list->n_members);
  for (size_t i = 0; i < rows.size(); ++i) memcpy(&rows[i], GETSTRUCT(&list->members[i]->tuple), sizeof(Form));
  call([&] { ReleaseSysCacheList(list); });
  return rows;
}

// The result of one of the server's functions from an OID to a text. It is empty for NULL.
std::string_view text_from(PGFunction function, Oid object) {
  LOCAL_FCINFO(arguments, 1);
  InitFunctionCallInfoData(*arguments, nullptr, 1, InvalidOid, nullptr, nullptr);
  arguments->args[0] = {ObjectIdGetDatum(object), false};
  const Datum result = call([&] { return function(arguments); });
  return arguments->isnull ? std::string_view() : view_of(result);
}

// The conditions of a domain's own CHECK constraints.
List* checks_of(Oid domain) {
  List* checks = NIL;
  ScanKeyData key;
  ScanKeyInit(&key, Anum_pg_constraint_contypid, BTEqualStrategyNumber, F_OIDEQ, ObjectIdGetDatum(domain));
  Relation catalog = table_open(ConstraintRelationId, AccessShareLock);
  SysScanDesc scan = systable_beginscan(catalog, ConstraintTypidIndexId, true, nullptr, 1, &key);
  while (HeapTuple row = systable_getnext(scan)) {
    bool is_null = false;
    const Datum tree = heap_getattr(row, Anum_pg_constraint_conbin, RelationGetDescr(catalog), &is_null);
    if (!is_null) checks = lappend(checks, stringToNode(TextDatumGetCString(tree)));
  }
  systable_endscan(scan);
  table_close(catalog, AccessShareLock);
  return checks;
}

// Every name and operator that the SQL may hold, in its strings too, as a function may execute those.
std::set<std::string> words_in(std::string_view sql) {
  const auto is_letter = [](unsigned char c) { return c >= 0x80 || c == '_' || std::isalnum(c) != 0; };
  const auto is_symbol = [](char c) { return std::string_view("+-*/<>=~!@#%^&|`?").find(c) != std::string_view::npos; };
  std::set<std::string> words;
  const auto add = [&](std::string_view word) {
    words.emplace(word.substr(0, pg_mbcliplen(word.data(), static_cast<int>(word.size()), NAMEDATALEN - 1)));
  };
  for (size_t start = 0, end = 1; start < sql.size(); start = end++) {
    if (is_letter(sql[start])) {
      while (end < sql.size() && is_letter(sql[end])) ++end;
      add(call([&] { return downcase_identifier(&sql[start], static_cast<int>(end - start), false, false); }));
    } else if (is_symbol(sql[start])) {
      while (end < sql.size() && is_symbol(sql[end])) ++end;
      add(sql.substr(start, end - start));
    } else if (sql[start] == '"') {
      add(sql.substr(end, sql.find('"', end) - end));
    }
  }
  return words;
}

// Gathers the definitions of objects, and of all that they lead to. The server's built-in objects never change.
class Definitions {
 public:
  void add_column(const Column& column) {
    add_type(column.type);
    add_collation(column.collation);
  }
  void add_sql(std::string_view sql) { unread_.emplace_back(sql); }

  std::string digest() {
    add_database_locale();
    while (!unread_.empty()) {
      check_interrupts();
      const std::set<std::string> words = words_in(unread_.back());
      unread_.pop_back();
      add_named(words);
    }
    std::string all;
    for (const std::string& definition : found_) append_sized(all, definition);
    return std::string(bytes_of(hash128(all)));
  }

 private:
  void add_named(const std::set<std::string>& words);
  void add_function(Oid function);
  void add_type(Oid type);
  void add_domain(Oid type, const std::string& name);
  void add_collation(Oid collation);
  void add_database_locale();

  std::set<std::string> found_;
  std::vector<std::string> unread_;
  std::set<Oid> seen_functions_;
  std::set<Oid> seen_types_;
};

void Definitions::add_named(const std::set<std::string>& words) {
  std::set<Oid> schemas;
  const List* path = call([] { return fetch_search_path(true); });
  for (int i = 0; i < list_length(path); ++i) schemas.insert(list_nth_oid(path, i));
  for (const std::string& word : words) schemas.insert(call([&] { return get_namespace_oid(word.c_str(), true); }));
  std::erase_if(schemas, [](Oid schema) { return !OidIsValid(schema) || isTempNamespace(schema); });

  for (const std::string& word : words) {
    const Datum name = CStringGetDatum(word.c_str());
    for (const auto& function : rows_of<FormData_pg_proc>(PROCNAMEARGSNSP, name)) {
      if (schemas.contains(function.pronamespace)) add_function(function.oid);
    }
    for (const auto& operation : rows_of<FormData_pg_operator>(OPERNAMENSP, name)) {
      if (schemas.contains(operation.oprnamespace)) add_function(operation.oprcode);
    }
    for (const auto& collation : rows_of<FormData_pg_collation>(COLLNAMEENCNSP, name)) {
      if (schemas.contains(collation.collnamespace)) add_collation(collation.oid);
    }
    for (const auto& type : rows_of<FormData_pg_type>(TYPENAMENSP, name)) {
      const bool is_table =
          OidIsValid(type.typrelid) && call([&] { return get_rel_relkind(type.typrelid); }) != RELKIND_COMPOSITE_TYPE;
      if (schemas.contains(type.typnamespace) && type.oid >= FirstNormalObjectId && !is_table) add_type(type.oid);
    }
  }
  // An extension's functions may read its settings without naming them.
  for (const auto& [setting, value] : pinned_database_settings()) {
    const std::string prefix = setting.substr(0, setting.find('.'));
    if (words.contains(prefix) || OidIsValid(call([&] { return get_extension_oid(prefix.c_str(), true); })))
      found_.insert(concat(setting, "=", value));
  }
}

void Definitions::add_function(Oid function) {
  if (function < FirstNormalObjectId || !seen_functions_.insert(function).second) return;
  const Oid language = call([&] { return GetSysCacheOid1(PROCOID, Anum_pg_proc_prolang, ObjectIdGetDatum(function)); });
  if (language == ClanguageId || language == INTERNALlanguageId) return;
  add_sql(*found_.emplace(text_from(pg_get_functiondef, function)).first);
}

void Definitions::add_type(Oid type) {
  if (!OidIsValid(type) || !seen_types_.insert(type).second) return;
  for (const auto& cast : rows_of<FormData_pg_cast>(CASTSOURCETARGET, ObjectIdGetDatum(type)))
    add_function(cast.castfunc);
  if (type < FirstNormalObjectId) return;

  std::string definition = type_name(type);
  switch (call([&] { return get_typtype(type); })) {
    case TYPTYPE_ENUM:
      for (const EnumLabel& label : labels_of(type)) append_sized(definition, label.text);
      break;
    case TYPTYPE_COMPOSITE:
      for (const Column& field : columns_of(call([&] { return lookup_rowtype_tupdesc_copy(type, -1); }))) {
        if (field.is_dropped) continue;
        append_sized(definition, concat(field.name, " ", type_name(field.type, field.typmod)));
        add_column(field);
      }
      break;
    case TYPTYPE_DOMAIN:
      return add_domain(type, definition);
    case TYPTYPE_RANGE:
      return add_type(call([&] { return get_range_subtype(type); }));
    case TYPTYPE_MULTIRANGE:
      return add_type(call([&] { return get_multirange_range(type); }));
    default:
      return add_type(call([&] { return get_element_type(type); }));
  }
  found_.insert(definition);
}

void Definitions::add_domain(Oid type, const std::string& name) {
  HeapTuple row = call([&] { return SearchSysCacheCopy1(TYPEOID, ObjectIdGetDatum(type)); });
  if (row == nullptr) return;
  const auto* domain = reinterpret_cast<Form_pg_type>(GETSTRUCT(row));
  found_.insert(concat(name, " ", type_name(domain->typbasetype, domain->typtypmod), domain->typnotnull ? "!" : ""));
  add_type(domain->typbasetype);
  add_collation(domain->typcollation);
  const List* checks = call([&] { return checks_of(type); });
  for (int i = 0; i < list_length(checks); ++i) {
    auto* check = static_cast<Node*>(list_nth(checks, i));
    add_sql(call([&] { return deparse_expression(check, NIL, false, false); }));
    // A restore may move the casts of a list of constants, so the constants are folded first.
    found_.insert(concat(name, " ", call([&] {
                           return deparse_expression(eval_const_expressions(nullptr, check), NIL, false, false);
                         })));
  }
}

void Definitions::add_collation(Oid collation) {
  if (!OidIsValid(collation) || collation == DEFAULT_COLLATION_OID) return;
  if (const char* name = call([&] { return get_collation_name(collation); }))
    found_.insert(concat(name, " ", text_from(pg_collation_actual_version, collation)));
}

void Definitions::add_database_locale() {
#if PG_VERSION_NUM >= 170000
  constexpr int locale = Anum_pg_database_datlocale;
#else
  constexpr int locale = Anum_pg_database_daticulocale;
#endif
  std::string definition =
      concat(GetDatabaseEncodingName(), " ", text_from(pg_database_collation_actual_version, MyDatabaseId));
  HeapTuple row = call([] { return SearchSysCacheCopy1(DATABASEOID, ObjectIdGetDatum(MyDatabaseId)); });
  for (const int column : {Anum_pg_database_datcollate, Anum_pg_database_datctype, locale}) {
    bool is_null = false;
    const Datum value = call([&] { return SysCacheGetAttr(DATABASEOID, row, static_cast<int16>(column), &is_null); });
    append_sized(definition, is_null ? "" : view_of(value));
  }
  found_.insert(definition);
}

bool catalogs_have_changed = false;

// The digest of what `gather` adds, which is called only if the answer to `question` is not at hand.
std::string remembered(std::string question, FunctionRef<void(Definitions&)> gather) {
  constexpr size_t most_answers = 1000;
  static std::map<std::string, std::string> answers;
  static bool is_listening = false;
  if (!std::exchange(is_listening, true)) {
    for (const int cache :
         {PROCOID, OPEROID, CASTSOURCETARGET, TYPEOID, ENUMOID, ATTNUM, CONSTROID, COLLOID, NAMESPACEOID}) {
      call([&] {
        CacheRegisterSyscacheCallback(
            cache, [](Datum, int, uint32) { catalogs_have_changed = true; }, 0);
      });
    }
  }
  if (std::exchange(catalogs_have_changed, false) || answers.size() > most_answers) answers.clear();

  append_sized(question, namespace_search_path);
  question += bytes_of(GetUserId());
  for (const auto& [setting, value] : pinned_database_settings()) append_sized(question, concat(setting, "=", value));
  if (const auto found = answers.find(question); found != answers.end()) return found->second;
  const ScratchMemory scratch;
  Definitions definitions;
  gather(definitions);
  return answers[question] = definitions.digest();
}

}  // namespace

std::vector<EnumLabel> labels_of(Oid type) {
  auto rows = rows_of<FormData_pg_enum>(ENUMTYPOIDNAME, ObjectIdGetDatum(type));
  std::ranges::sort(rows, {}, &FormData_pg_enum::enumsortorder);
  std::vector<EnumLabel> labels;
  labels.reserve(rows.size());
  for (const auto& row : rows) labels.push_back({row.oid, NameStr(row.enumlabel)});
  return labels;
}

std::string definitions_behind(std::span<const Column> columns) {
  std::string question = "columns ";
  for (const Column& column : columns) question.append(bytes_of(column.type)).append(bytes_of(column.collation));
  return remembered(question, [&](Definitions& definitions) {
    for (const Column& column : columns) definitions.add_column(column);
  });
}

std::string definitions_behind(std::string_view sql) {
  if (sql.empty()) return {};
  return remembered(concat("sql ", sql), [&](Definitions& definitions) { definitions.add_sql(sql); });
}

}  // namespace er::pg

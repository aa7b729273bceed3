#include "pg/extension_settings.h"

#include "pg/memory.h"
#include "pg/query.h"

extern "C" {
#include <access/genam.h>
#include <catalog/pg_db_role_setting.h>
#include <utils/fmgroids.h>
#include <utils/guc_tables.h>
}

namespace er::pg {
namespace {

SettingValues database_settings;

// The settings of this extension and of Citus say only how work is done, and Citus needs its own to stay as they are.
bool may_change_results(std::string_view name) {
  return name.find('.') != std::string_view::npos && !name.starts_with("er.") && !name.starts_with("citus.");
}

void put(SettingValues& values, std::string name, std::string_view value) {
  std::ranges::transform(name, name.begin(), pg_ascii_tolower);
  if (may_change_results(name)) values[name] = value;
}

// The server forgets these values in a session that overrides them, so the files are read once for each reload.
const SettingValues& values_in_files() {
  static SettingValues values;
  static TimestampTz read_at = 0;
  if (read_at == PgReloadTime) return values;
  ConfigVariable* first = nullptr;
  ConfigVariable* last = nullptr;
  call([&] {
    ParseConfigFile(ConfigFileName, false, nullptr, 0, 0, DEBUG2, &first, &last);
    ParseConfigFile(PG_AUTOCONF_FILENAME, false, nullptr, 0, 0, DEBUG2, &first, &last);
  });
  values.clear();
  for (const ConfigVariable* line = first; line != nullptr; line = line->next) {
    if (!line->ignore) put(values, line->name, line->value);
  }
  read_at = PgReloadTime;
  return values;
}

// The array of name=value that holds for all roles in a database, or with no database in all of them. It may be null.
Datum stored_settings(Oid database) {
  ScanKeyData keys[2];
  ScanKeyInit(&keys[0], Anum_pg_db_role_setting_setdatabase, BTEqualStrategyNumber, F_OIDEQ, database);
  ScanKeyInit(&keys[1], Anum_pg_db_role_setting_setrole, BTEqualStrategyNumber, F_OIDEQ, InvalidOid);
  Relation catalog = table_open(DbRoleSettingRelationId, AccessShareLock);
  SysScanDesc scan = systable_beginscan(catalog, DbRoleSettingDatidRolidIndexId, true, nullptr, 2, keys);
  HeapTuple row = systable_getnext(scan);
  bool is_null = row == nullptr;
  Datum array = is_null ? 0 : heap_getattr(row, Anum_pg_db_role_setting_setconfig, catalog->rd_att, &is_null);
  array = is_null ? 0 : PointerGetDatum(PG_DETOAST_DATUM_COPY(array));
  systable_endscan(scan);
  table_close(catalog, AccessShareLock);
  return array;
}

SettingValues read_database_settings() {
  SettingValues values = values_in_files();
  for (const Oid database : {InvalidOid, MyDatabaseId}) {
    const Datum array = call([&] { return stored_settings(database); });
    if (array == 0) continue;
    for (const std::string& item : strings_of(array))
      put(values, item.substr(0, item.find('=')), item.substr(item.find('=') + 1));
  }
  return values;
}

std::span<config_generic*> all_settings() {
#if PG_VERSION_NUM >= 160000
  int count = 0;
  config_generic** settings = call([&] { return get_guc_variables(&count); });
  return {settings, static_cast<size_t>(count)};
#else
  return {get_guc_variables(), static_cast<size_t>(GetNumConfigOptions())};
#endif
}

bool is_overridden(const config_generic* setting) {
  return setting->source >= PGC_S_GLOBAL && setting->source != PGC_S_OVERRIDE && setting->context == PGC_USERSET &&
         may_change_results(setting->name);
}

std::string default_of(const config_generic* setting) {
  switch (setting->vartype) {
    case PGC_BOOL:
      return reinterpret_cast<const config_bool*>(setting)->boot_val ? "on" : "off";
    case PGC_INT:
      return concat(reinterpret_cast<const config_int*>(setting)->boot_val);
    case PGC_REAL:
      return call([&] { return psprintf("%.17g", reinterpret_cast<const config_real*>(setting)->boot_val); });
    case PGC_ENUM: {
      auto* choice = reinterpret_cast<config_enum*>(const_cast<config_generic*>(setting));
      return call([&] { return config_enum_lookup_by_value(choice, choice->boot_val); });
    }
    default: {
      const char* text = reinterpret_cast<const config_string*>(setting)->boot_val;
      return text == nullptr ? "" : text;
    }
  }
}

void load_extension_libraries() {
  std::vector<std::string> libraries;
  execute(
      "SELECT DISTINCT probin FROM pg_catalog.pg_proc WHERE probin IS NOT NULL AND oid OPERATOR(pg_catalog.>=) 16384",
      {}, {TEXTOID}, [&](RowView row) { libraries.emplace_back(row.text(0)); });
  for (const std::string& library : libraries) {
    try {
      in_subtransaction([&] { call([&] { load_file(library.c_str(), false); }); });
    } catch (const ServerError& error) {
      // No rule can call a library that does not load.
      if (error.data().sqlerrcode == ERRCODE_QUERY_CANCELED) throw;
    }
  }
}

// Until its library is loaded a setting is a mere placeholder, whose default is not known.
std::vector<config_generic*> overridden_settings() {
  static bool has_loaded = false;
  std::vector<config_generic*> settings;
  std::ranges::copy_if(all_settings(), std::back_inserter(settings), is_overridden);
  const auto is_placeholder = [](const config_generic* one) { return (one->flags & GUC_CUSTOM_PLACEHOLDER) != 0; };
  if (has_loaded || std::ranges::none_of(settings, is_placeholder)) return settings;
  load_extension_libraries();
  has_loaded = true;
  return overridden_settings();
}

}  // namespace

void pin_extension_settings(LocalSettings& /*undoes_them*/) {
  const ScratchMemory scratch;
  SettingValues wanted = database_settings = read_database_settings();
  SettingValues defaults;
  for (const config_generic* setting : overridden_settings()) put(defaults, setting->name, default_of(setting));
  wanted.merge(defaults);
  for (const auto& pin : wanted) {
    // With DEBUG2 as its error level, the server silently skips a setting that only a superuser may change.
    call([&] {
      const char* current = GetConfigOption(pin.first.c_str(), true, false);
      if (current != nullptr && pin.second == current) return;
      set_config_option(pin.first.c_str(), pin.second.c_str(), PGC_USERSET, PGC_S_SESSION, GUC_ACTION_SAVE, true,
                        DEBUG2, false);
    });
  }
}

const SettingValues& pinned_database_settings() { return database_settings; }

}  // namespace er::pg

#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "catalog/format.h"
#include "pg/query.h"
#include "store/config_row.h"

namespace er::store {

// The entity's own records, which have no name, or one of its child datasets.
struct Dataset {
  bool is_child() const { return !name.empty(); }
  std::string table(std::string_view stem) const { return concat(stem, is_child() ? "_" : "", name); }

  std::string name;
  pg::Columns attributes;
  std::string end_date_column;
};

// The format of a table or of its history, and its dataset.
std::pair<const catalog::TableFormat*, std::string> format_of(const std::string& table);

// An entity's schema and configuration. Configuration is read at first use, so take the lock before that.
class Entity {
 public:
  // Fails, with the nearest name, if there is none.
  explicit Entity(std::string name);
  static bool exists(const std::string& name);

  const std::string& name() const { return name_; }
  Oid owner() const { return owner_; }
  Oid schema() const { return schema_; }
  Oid marker() const { return marker_; }

  // For callers that only read, and hold no lock: all tables are then read under this one snapshot.
  void read_under(Snapshot snapshot) { snapshot_ = snapshot; }

  Oid table_oid(const std::string& table) const;
  std::unique_ptr<pg::Table> open(const std::string& table, const pg::Fields& fields = {}) const;

  // For those who look for damage.
  std::unique_ptr<pg::Table> open_unchecked(const std::string& table, const pg::Fields& fields = {}) const {
    return std::make_unique<pg::Table>(table_oid(table), fields, snapshot_);
  }

  const ConfigRows& config(const std::string& table) const;
  ConfigRows config(const std::string& table, std::string_view column, std::string_view value) const;
  const ConfigRow& settings() const;  // refuses any format but this release's
  int64_t stored_format() const;
  void forget_config();

  // The rows of the enabled ruleset.
  ConfigRows rules(const std::string& table) const { return config(table, "ruleset", settings().text("ruleset")); }

  // The entity's own dataset comes first, the others by name.
  const std::vector<Dataset>& datasets() const;
  const Dataset& main_dataset() const { return datasets().front(); }
  const Dataset& dataset(std::string_view name) const;

  // For users' expressions, hooks and triggers: the schemas that were on the path when it was configured.
  std::string users_search_path() const;

  // Runs the extension's own SQL, in which the entity's tables need no schema.
  uint64_t execute(const std::string& sql, const pg::Parameters& parameters = {}) const;
  uint64_t execute(const std::string& sql, const pg::Parameters& parameters, const pg::ResultTypes& types,
                   FunctionRef<void(pg::RowView)> visit) const;

  // The first of `count` consecutive numbers for the rows of a table. None of them is in use, even if its sequence
  // lags.
  int64_t draw_numbers(const catalog::TableFormat& table, int64_t count = 1) const;

 private:
  std::string own_search_path() const;

  std::string name_;
  Oid schema_;
  Oid marker_;
  Oid owner_;
  Snapshot snapshot_ = nullptr;
  mutable std::map<std::string, ConfigRows> config_;
  mutable std::vector<Dataset> datasets_;
  mutable std::set<const catalog::TableFormat*> has_drawn_;
};

}  // namespace er::store

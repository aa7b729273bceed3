#pragma once

#include <memory>
#include <string>

#include "catalog/configuration.h"
#include "catalog/format.h"
#include "pg/query.h"

namespace er::catalog {

// An entity's schema. Its configuration is read at first use, so take the lock before that.
class Entity {
 public:
  // The one row of er_entity.
  struct MarkerRow {
    std::string search_path;
    std::string salt;
    std::string ruleset;
    int64_t config_version;
    int64_t pruned_before;
  };

  // Fails, with the nearest name, if there is none.
  explicit Entity(std::string name);
  static bool exists(const std::string& name);

  const std::string& name() const { return name_; }
  Oid owner() const { return owner_; }
  Oid schema() const { return schema_; }
  Oid marker() const { return marker_; }  // the table er_entity

  // For callers that only read, and hold no lock: all tables are then read under this one snapshot.
  void read_under(Snapshot snapshot) { snapshot_ = snapshot; }
  Snapshot snapshot() const { return snapshot_; }

  Oid table_oid(const std::string& table) const;

  // Rows have the format's columns, or the given ones, and are checked as they are read.
  std::unique_ptr<pg::Table> open(const TableFormat& format) const {
    return open(format, format.name(), format.fields());
  }
  std::unique_ptr<pg::Table> open(const TableFormat& format, const std::string& table, const pg::Fields& fields) const;
  std::unique_ptr<pg::Table> open_unchecked(const std::string& table, const pg::Fields& fields = {}) const;

  int64_t stored_format() const;

  // These refuse any format but this release's.
  const MarkerRow& marker_row() const;
  const Configuration& config() const;

  // After this session has changed the configuration.
  void forget_config();

  // For users' expressions, hooks and triggers: the schemas that were on the path when it was configured.
  std::string users_search_path() const;

  // Runs the extension's own SQL, in which the entity's tables need no schema.
  uint64_t execute(const std::string& sql, const pg::Parameters& parameters = {}) const;
  uint64_t execute(const std::string& sql, const pg::Parameters& parameters, const pg::ResultTypes& types,
                   FunctionRef<void(pg::RowView)> visit) const;

 private:
  void read_marker(const pg::Fields& fields, pg::RowVisitor visit) const;
  std::string own_search_path() const;  // for the extension's own SQL

  std::string name_;
  Oid schema_;
  Oid marker_;
  Oid owner_;
  Snapshot snapshot_ = nullptr;
  mutable std::optional<int64_t> stored_format_;
  mutable std::optional<MarkerRow> marker_row_;
  mutable std::shared_ptr<const Configuration> config_;
};

}  // namespace er::catalog

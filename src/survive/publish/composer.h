#pragma once

#include <optional>
#include <span>
#include <vector>

#include "pg/canonical.h"
#include "survive/publish/golden_table.h"
#include "survive/publish/trust_table.h"
#include "survive/survivor.h"

namespace er::survive {

// Makes a cluster's published rows in one dataset out of its records there, as er.set_survivorship says.
class Composer {
 public:
  // `setting` is the dataset's row of er_survivorship, or null for the defaults.
  Composer(const store::Entity& entity, const store::Dataset& dataset, const store::ConfigRow* setting, int64_t as_of);

  // Records come least preferred first. Returns the time at which the result would change by itself.
  std::optional<int64_t> compose(Group& members, GoldenTable& table);

  // The same for a child dataset. `group` is room for the records of one published row after another.
  std::optional<int64_t> compose_children(std::span<const pg::RowView> records, Group& group, GoldenTable& table);

  // The last row that it made.
  GoldenRow& last_row() { return *last_row_; }

 private:
  enum class Keep { distinct, all, best };

  struct Keyed {
    size_t key_start;  // in keys_
    size_t key_size;
    const pg::RowView* record;
  };

  bool has_ended(pg::RowView record, std::optional<int64_t>& next_end) const;
  void publish_group(Group& group, GoldenTable& table);
  int16_t origin_of(size_t attribute, size_t rule, GoldenTable& table);

  const store::Dataset& dataset_;
  int64_t as_of_;
  Keep keep_;
  Survivor survivor_;
  TrustTable trust_;
  std::vector<std::pair<size_t, pg::Canonical>> group_by_;
  std::optional<size_t> end_date_;
  bool end_is_date_ = false;
  std::vector<int16_t> origin_numbers_;  // by rule and attribute
  std::string keys_;
  std::vector<Keyed> grouped_;
  GoldenRow* last_row_ = nullptr;
};

inline std::optional<int64_t> earlier_of(std::optional<int64_t> a, std::optional<int64_t> b) {
  return a && b ? std::min(a, b) : std::max(a, b);
}

}  // namespace er::survive

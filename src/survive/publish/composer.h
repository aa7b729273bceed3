#pragma once

#include <optional>
#include <vector>

#include "pg/canonical.h"
#include "survive/publish/golden_row.h"
#include "survive/publish/trust_table.h"
#include "survive/survivor.h"

namespace er::survive {

// Makes a dataset's published rows out of its records, as er.set_survivorship says. Each row comes from one group: a
// cluster's records, or those of its child rows that have the same group key.
class Composer {
 public:
  Composer(const catalog::Configuration& config, const catalog::Survivorship& setting, int64_t as_of);

  // Whether each record is a group of its own.
  bool keeps_all() const { return keep_ == Keep::all; }

  // Whether the record's end date has passed, so that it is not published.
  bool has_ended(pg::RowView record) const { return end_date_ && record[*end_date_] && end_of(record) <= as_of_; }

  // Appends bytes that are equal for the records of one group. No such key is a prefix of another.
  void append_group_key(std::string& key, pg::RowView record, std::span<const store::DerivedColumn> derived) const;

  // Records come least preferred first, and `row` is all NULL. Returns the time at which the row would change by
  // itself.
  std::optional<int64_t> compose(Group& group, GoldenRow& row);

 private:
  using Keep = catalog::Survivorship::Keep;

  int64_t end_of(pg::RowView record) const;

  const catalog::Dataset& dataset_;
  int64_t as_of_;
  Keep keep_;
  Survivor survivor_;
  TrustTable trust_;
  std::vector<std::pair<size_t, pg::Canonical>> group_by_;
  std::optional<size_t> end_date_;
  bool end_is_date_ = false;
};

}  // namespace er::survive

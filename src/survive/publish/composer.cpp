#include "survive/publish/composer.h"

#include "base/bytes.h"
#include "pg/names.h"

extern "C" {
#include <utils/date.h>
}

namespace er::survive {

Composer::Composer(const catalog::Configuration& config, const catalog::Survivorship& setting, int64_t as_of)
    : dataset_(*setting.dataset),
      as_of_(as_of),
      keep_(dataset_.is_child() ? setting.keep : Keep::best),
      survivor_(pg::is_blank(setting.rules) ? "*: most_frequent_nonblank" : setting.rules,
                store::readable_columns(dataset_), std::vector<bool>(dataset_.attributes.size(), true),
                std::bind_front(&TrustTable::keep_best, &trust_)),
      trust_(config, dataset_, as_of) {
  const std::string owner = concat("dataset ", quoted_name(dataset_.name));
  for (const std::string& name :
       keep_ == Keep::distinct ? pg::names_of(dataset_.attributes) : pg::parse_names(setting.group_by, "group_by")) {
    const size_t position = pg::require_column(dataset_.attributes, name, owner);
    group_by_.emplace_back(position, pg::Canonical(dataset_.attributes[position], pg::Canonical::Text::exact));
  }
  if (dataset_.end_date_column.empty()) return;
  end_date_ = pg::require_column(dataset_.attributes, dataset_.end_date_column, owner);
  const Oid type = pg::base_type(dataset_.attributes[*end_date_].type);
  end_is_date_ = type == DATEOID;
  if (!end_is_date_ && type != TIMESTAMPOID && type != TIMESTAMPTZOID) {
    throw Error(sqlstate::datatype_mismatch,
                concat("end date ", quoted_name(dataset_.end_date_column), " is of type ", pg::type_name(type)),
                "Name a column of type date, timestamp or timestamptz.");
  }
}

int64_t Composer::end_of(pg::RowView record) const {
  if (!end_date_ || !record[*end_date_]) return DT_NOEND;
  int overflow = 0;
  const Datum value = record.values[*end_date_];
  return end_is_date_ ? date2timestamp_opt_overflow(DatumGetDateADT(value), &overflow) : DatumGetTimestamp(value);
}

void Composer::append_group_key(std::string& key, pg::RowView record,
                                std::span<const store::DerivedColumn> derived) const {
  for (const auto& [position, canonical] : group_by_) canonical.append(key, record[position]);
  if (keep_ != Keep::distinct) return;
  // Equal references from two sources may point to different clusters.
  for (const store::DerivedColumn& column : derived) append_sortable(key, uint64_t{column.value(record).value_or(0)});
}

std::optional<int64_t> Composer::compose(Group& group, GoldenRow& row) {
  row.preferred = group.back();
  const auto take = [&](size_t attribute, pg::RowView record, std::string_view rule) {
    row.values.set(attribute, record[attribute]);
    row.origins[attribute] = {record, rule};
  };
  if (keep_ == Keep::best) {
    const std::span<const ValueChoice> choices = survivor_.choose(group);
    for (size_t i = 0; i < dataset_.attributes.size(); ++i) {
      if (choices[i].record != ValueChoice::none)
        take(i, group[choices[i].record], survivor_.rule_text(choices[i].rule));
    }
    // The group_by columns get a value even if no rule chose one.
    for (const auto& [position, canonical] : group_by_) {
      if (!row.values[position] && row.preferred[position]) take(position, row.preferred, "group_by");
    }
  } else {
    for (size_t i = 0; i < dataset_.attributes.size(); ++i) take(i, row.preferred, keeps_all() ? "all" : "distinct");
  }

  int64_t due = trust_.take_next_change().value_or(DT_NOEND);
  if (end_date_) group.for_each([&](uint32_t, pg::RowView record) { due = std::min(due, end_of(record)); });
  return due == DT_NOEND ? std::nullopt : std::optional(due);
}

}  // namespace er::survive

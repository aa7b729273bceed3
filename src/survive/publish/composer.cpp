#include "survive/publish/composer.h"

#include "base/bytes.h"
#include "base/interrupt.h"
#include "pg/names.h"

extern "C" {
#include <utils/date.h>
#include <utils/timestamp.h>
}

namespace er::survive {
namespace {

std::string text_in(const store::ConfigRow* setting, const char* column) {
  return setting == nullptr ? "" : setting->text(column);
}

std::string rules_in(const store::ConfigRow* setting) {
  const std::string rules = text_in(setting, "rules");
  return pg::is_blank(rules) ? "*: most_frequent_nonblank" : rules;
}

}  // namespace

Composer::Composer(const store::Entity& entity, const store::Dataset& dataset, const store::ConfigRow* setting,
                   int64_t as_of)
    : dataset_(dataset),
      as_of_(as_of),
      keep_(!dataset.is_child() || text_in(setting, "keep") == "best" ? Keep::best
            : text_in(setting, "keep") == "all"                       ? Keep::all
                                                                      : Keep::distinct),
      survivor_(rules_in(setting), store::readable_columns(dataset), std::vector<bool>(dataset.attributes.size(), true),
                std::bind_front(&TrustTable::keep_best, &trust_)),
      trust_(entity, dataset, as_of),
      origin_numbers_(std::max<size_t>(1, survivor_.rule_count()) * dataset.attributes.size()) {
  const std::string owner = concat("dataset ", quoted_name(dataset.name));
  for (const std::string& name : keep_ == Keep::distinct ? pg::names_of(dataset.attributes)
                                                         : pg::parse_names(text_in(setting, "group_by"), "group_by")) {
    const size_t position = pg::require_column(dataset.attributes, name, owner);
    group_by_.emplace_back(position, pg::Canonical(dataset.attributes[position], pg::Canonical::Text::exact));
  }
  if (dataset.end_date_column.empty()) return;
  end_date_ = pg::require_column(dataset.attributes, dataset.end_date_column, owner);
  const Oid type = pg::call([&] { return getBaseType(dataset.attributes[*end_date_].type); });
  end_is_date_ = type == DATEOID;
  if (!end_is_date_ && type != TIMESTAMPOID && type != TIMESTAMPTZOID) {
    throw Error(sqlstate::datatype_mismatch,
                concat("end date ", quoted_name(dataset.end_date_column), " is of type ", pg::type_name(type)),
                "Name a column of type date, timestamp or timestamptz.");
  }
}

bool Composer::has_ended(pg::RowView record, std::optional<int64_t>& next_end) const {
  if (!end_date_ || !record[*end_date_]) return false;
  int overflow = 0;
  const Datum value = record.values[*end_date_];
  const Timestamp end =
      end_is_date_ ? date2timestamp_opt_overflow(DatumGetDateADT(value), &overflow) : DatumGetTimestamp(value);
  if (end > as_of_ && !TIMESTAMP_IS_NOEND(end)) next_end = earlier_of(next_end, end);
  return end <= as_of_;
}

std::optional<int64_t> Composer::compose(Group& members, GoldenTable& table) {
  publish_group(members, table);
  return trust_.take_next_change();
}

std::optional<int64_t> Composer::compose_children(std::span<const pg::RowView> records, Group& group,
                                                  GoldenTable& table) {
  std::optional<int64_t> due;
  keys_.clear();
  grouped_.clear();
  for (const pg::RowView& record : records) {
    check_interrupts();
    if (has_ended(record, due)) continue;
    const size_t start = keys_.size();
    if (keep_ == Keep::all) append_sortable(keys_, uint64_t{grouped_.size()});
    for (const auto& [position, canonical] : group_by_) canonical.append(keys_, record[position]);
    if (keep_ == Keep::distinct) {  // one key may mean two records in two sources
      for (const store::DerivedColumn& column : table.derived_columns())
        append_sortable(keys_, uint64_t{column.value(record).value_or(0)});
    }
    grouped_.push_back({start, keys_.size() - start, &record});
  }
  const auto key_of = [&](const Keyed& keyed) {
    return std::string_view(keys_).substr(keyed.key_start, keyed.key_size);
  };
  std::ranges::sort(grouped_, {}, [&](const Keyed& keyed) { return std::pair(key_of(keyed), keyed.record); });
  for (size_t i = 0; i < grouped_.size(); ++i) {
    group.borrow(*grouped_[i].record);
    if (i + 1 < grouped_.size() && key_of(grouped_[i]) == key_of(grouped_[i + 1])) continue;
    publish_group(group, table);
    group.clear();
    due = earlier_of(due, trust_.take_next_change());
  }
  return due;
}

void Composer::publish_group(Group& group, GoldenTable& table) {
  last_row_ = &table.add_row();
  last_row_->preferred = group.back();
  const std::span<const Choice> choices = keep_ == Keep::best ? survivor_.choose(group) : std::span<const Choice>();
  for (size_t i = 0; i < dataset_.attributes.size(); ++i) {
    const Choice choice = keep_ == Keep::best ? choices[i] : Choice{static_cast<int32_t>(group.size() - 1), 0};
    if (choice.record == Choice::none) continue;
    last_row_->values.set(i, group[choice.record][i]);
    last_row_->origins[i] = {group[choice.record], origin_of(i, choice.rule, table)};
  }
  // A row says which group it stands for, even if no rule fires.
  for (const auto& [position, canonical] : group_by_) {
    if (last_row_->values[position] || !group.back()[position]) continue;
    last_row_->values.set(position, group.back()[position]);
    last_row_->origins[position] = {group.back(),
                                    table.origins().number_of(dataset_.attributes[position].name, "group_by")};
  }
}

int16_t Composer::origin_of(size_t attribute, size_t rule, GoldenTable& table) {
  int16_t& number = origin_numbers_[rule * dataset_.attributes.size() + attribute];
  if (number == 0) {
    number =
        table.origins().number_of(dataset_.attributes[attribute].name, keep_ == Keep::best  ? survivor_.rule_text(rule)
                                                                       : keep_ == Keep::all ? "all"
                                                                                            : "distinct");
  }
  return number;
}

}  // namespace er::survive

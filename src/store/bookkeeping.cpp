#include "store/bookkeeping.h"

#include "base/vectors.h"

namespace er::store {

Applied::Applied(const View& view) : table_(view, tables.applied) {
  table_.scan([&](const pg::StoredRow& row) {
    stamps_.emplace(row.text(tables.applied.subject), row.text(tables.applied.stamp));
  });
}

std::string Applied::stamp_of(const std::string& subject) const {
  const auto found = stamps_.find(subject);
  return found == stamps_.end() ? "" : found->second;
}

void Applied::set(Output& output, const std::string& subject, const std::string& stamp) {
  if (stamp_of(subject) == stamp) return;
  Edits edits(table_, output);
  if (stamp.empty()) {
    edits.remove_all(tables.applied.by_subject, {pg::make_text(subject)});
    stamps_.erase(subject);
  } else {
    edits.put({pg::make_text(subject), pg::make_text(stamp)});
    stamps_[subject] = stamp;
  }
  edits.finish();
}

ChangedRecords& ChangedRecords::operator+=(ChangedRecords other) {
  append(to_match, std::move(other.to_match));
  append(to_publish, std::move(other.to_publish));
  return *this;
}

Backlog::Backlog(const View& view) : unpublished_since(view.batch_id) {
  TableView(view, tables.backlog).scan([&](const pg::StoredRow& row) {
    const std::vector<int64_t> numbers = pg::integers_of(row.values[tables.backlog.items]);
    const std::string_view list = row.text(tables.backlog.list);
    if (list == "ids_to_publish") {
      ids_to_publish = numbers;
      unpublished_since = row.integer(tables.backlog.since);
    } else {
      (list == "to_match" ? records.to_match : records.to_publish).assign(numbers.begin(), numbers.end());
    }
  });
}

void Backlog::store(const View& view, Output& output) {
  TableView table(view, tables.backlog);
  Edits edits(table, output);
  const auto store_list = [&](const char* name, auto& numbers, int64_t since) {
    sort_and_drop_repeats(numbers);
    if (numbers.empty()) return edits.remove_all(tables.backlog.by_list, {pg::make_text(name)});
    edits.put({pg::make_text(name), pg::make_array(std::vector<int64_t>(numbers.begin(), numbers.end())),
               Int64GetDatum(since)});
  };
  store_list("to_match", records.to_match, 0);
  store_list("to_publish", records.to_publish, 0);
  store_list("ids_to_publish", ids_to_publish, unpublished_since);
  edits.finish();
}

}  // namespace er::store

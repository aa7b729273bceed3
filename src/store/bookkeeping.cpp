#include "store/bookkeeping.h"

#include "base/vectors.h"

namespace er::store {

Applied::Applied(Batch& batch) : table_(batch, "er_applied", {{"subject", TEXTOID}, {"stamp", TEXTOID}}) {
  table_.scan([&](const pg::StoredRow& row) { stamps_.emplace(row.text(0), row.text(1)); });
}

std::string Applied::stamp_of(const std::string& subject) const {
  const auto found = stamps_.find(subject);
  return found == stamps_.end() ? "" : found->second;
}

void Applied::set(const std::string& subject, const std::string& stamp) {
  if (stamp_of(subject) == stamp) return;
  if (stamp.empty()) {
    table_.remove_all(0, {pg::make_text(subject)});
    stamps_.erase(subject);
  } else {
    table_.put({pg::make_text(subject), pg::make_text(stamp)});
    stamps_[subject] = stamp;
  }
  table_.sync();
}

namespace {

enum BacklogColumn : size_t { list, items, since };

}  // namespace

Backlog::Backlog(Batch& batch)
    : batch_(batch),
      table_(batch, "er_backlog", {{"list", TEXTOID}, {"items", INT8ARRAYOID}, {"since", INT8OID}}),
      publishing_since_(batch.id) {
  table_.scan([&](const pg::StoredRow& row) {
    if (!row[items]) return;
    const std::vector<int64_t> numbers = pg::integers_of(row.values[items]);
    const auto append_to = [&](auto& work) { work.insert(work.end(), numbers.begin(), numbers.end()); };
    if (row.text(list) == "to_match") {
      append_to(batch.work.to_match);
      had_records_to_match_ = true;
    } else if (row.text(list) == "to_publish") {
      append_to(batch.work.to_publish);
    } else {
      append_to(batch.work.ids_to_publish);
      publishing_since_ = row.integer(since);
      batch.changes.carry_over_since(publishing_since_);
    }
  });
}

void Backlog::save() {
  const auto store = [&](const char* name, auto& numbers, int64_t first_batch) {
    sort_and_drop_repeats(numbers);
    if (numbers.empty()) return table_.remove_all(0, {pg::make_text(name)});
    table_.put({pg::make_text(name), pg::make_array(std::vector<int64_t>(numbers.begin(), numbers.end())),
                Int64GetDatum(first_batch)});
  };
  store("to_match", batch_.work.to_match, 0);
  store("to_publish", batch_.work.to_publish, 0);
  store("ids_to_publish", batch_.work.ids_to_publish, publishing_since_);
  table_.sync();
}

}  // namespace er::store

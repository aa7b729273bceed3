#include "match/stored_pairs.h"

#include "base/bytes.h"

namespace er::match {
namespace {

using store::RecordNo;

RecordNo record_in(pg::RowView pair, size_t column) { return static_cast<RecordNo>(pair.integer(column)); }

Datum end_of(std::string_view key, size_t end) { return UInt32GetDatum(load_sortable<uint32_t>(key, 4 * end)); }

}  // namespace

std::string StoredPairs::key_of(RecordNo a, RecordNo b) {
  std::string key;
  for (const RecordNo end : {std::min(a, b), std::max(a, b)}) append_sortable(key, static_cast<uint32_t>(end));
  return key;
}

void StoredPairs::replace(store::Scope& scope, const std::string& rule_name, Sorter& pairs) {
  Sorter before(workspace_);
  scope.for_each_row_of(*this, by_first, [&](Node, const pg::StoredRow& pair) {
    if (pair.text(rule) == rule_name)
      before.add(key_of(record_in(pair, first_record), record_in(pair, second_record)), {});
  });
  const Datum name = pg::make_text(rule_name);
  Sorter::Reader stored = before.read();
  Sorter::Reader wanted = pairs.read();
  for (bool has_stored = stored.next(), has_wanted = wanted.next(); has_stored || has_wanted;) {
    if (!has_wanted || (has_stored && stored.key() < wanted.key())) {
      remove_all(by_rule, {name, end_of(stored.key(), 0), end_of(stored.key(), 1)});
      has_stored = stored.next();
      continue;
    }
    put({name, end_of(wanted.key(), 0), end_of(wanted.key(), 1), Float8GetDatum(load<double>(wanted.payload()))});
    if (has_stored && stored.key() == wanted.key()) has_stored = stored.next();
    has_wanted = wanted.next();
  }
  sync();
}

bool Partners::is_own(const pg::StoredRow& pair) const {
  return pair.text(StoredPairs::rule) == rule_ && pair.real(StoredPairs::score) >= least_score_;
}

void Partners::gather(store::Scope& scope, RecordNo record) {
  if (!pairs_) {
    // The rule that first fills the table builds its indexes, and nobody may have it open then.
    if (batch_.table("er_pairs").filled_in == 0) return;
    const pg::AllocateIn own(memory_);
    pairs_.emplace(batch_);
  }
  for (const size_t index : {StoredPairs::by_first, StoredPairs::by_second}) {
    const size_t other = index == StoredPairs::by_first ? StoredPairs::second_record : StoredPairs::first_record;
    pairs_->find(index, {Int32GetDatum(record)}, [&](const pg::StoredRow& pair) {
      if (is_own(pair)) scope.gather(record_in(pair, other));
    });
  }
}

}  // namespace er::match

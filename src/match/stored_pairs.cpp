#include "match/stored_pairs.h"

#include "base/bytes.h"

namespace er::match {
namespace {

using store::RecordNo;
using store::tables;

RecordNo record_in(pg::RowView pair, size_t column) { return static_cast<RecordNo>(pair.integer(column)); }

Datum end_of(std::string_view key, size_t end) { return UInt32GetDatum(load_sortable<uint32_t>(key, 4 * end)); }

}  // namespace

std::string pair_key(RecordNo a, RecordNo b) {
  std::string key;
  for (const RecordNo end : {std::min(a, b), std::max(a, b)}) append_sortable(key, static_cast<uint32_t>(end));
  return key;
}

void store_pairs(const store::View& view, store::Output& output, store::Scope& scope, const std::string& rule,
                 Sorter& pairs) {
  store::TableView table(view, tables.pairs);
  Sorter before(view.workspace);
  scope.for_each_row_of(table, tables.pairs.by_a, [&](Node, const pg::StoredRow& pair) {
    if (pair.text(tables.pairs.rule) == rule)
      before.add(pair_key(record_in(pair, tables.pairs.record_a), record_in(pair, tables.pairs.record_b)), {});
  });
  store::Edits edits(table, output);
  const Datum name = pg::make_text(rule);
  Sorter::Reader stored = before.read();
  Sorter::Reader wanted = pairs.read();
  for (bool has_stored = stored.next(), has_wanted = wanted.next(); has_stored || has_wanted;) {
    if (!has_wanted || (has_stored && stored.key() < wanted.key())) {
      edits.remove_all(tables.pairs.by_rule, {name, end_of(stored.key(), 0), end_of(stored.key(), 1)});
      has_stored = stored.next();
      continue;
    }
    edits.put({name, end_of(wanted.key(), 0), end_of(wanted.key(), 1), Float8GetDatum(load<double>(wanted.payload()))});
    if (has_stored && stored.key() == wanted.key()) has_stored = stored.next();
    has_wanted = wanted.next();
  }
  edits.finish();
}

bool Partners::is_own(const pg::StoredRow& pair) const {
  return pair.text(tables.pairs.rule) == rule_ && pair.real(tables.pairs.score) >= least_score_;
}

void Partners::gather(store::Scope& scope, RecordNo record) {
  const auto gather_other_ends = [&](size_t index, size_t other_end) {
    pairs_.find(index, {Int32GetDatum(record)}, [&](const pg::StoredRow& pair) {
      if (is_own(pair)) scope.gather_named(tables.pairs, pair, other_end);
    });
  };
  gather_other_ends(tables.pairs.by_a, tables.pairs.record_b);
  gather_other_ends(tables.pairs.by_b, tables.pairs.record_a);
}

}  // namespace er::match

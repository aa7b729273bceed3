#include "match/pair_rule.h"

#include <cmath>

#include "base/bytes.h"
#include "base/text.h"
#include "pg/names.h"
#include "store/key_directory.h"

namespace er::match {

namespace {

using store::RecordNo;
using store::tables;

pg::ResultTypes query_types() { return {TEXTOID, TEXTOID, TEXTOID, TEXTOID, FLOAT8OID}; }

std::string query_of(const std::string& name) {
  const std::string relation = pg::relation_name(pg::find_relation(name));
  const pg::Columns columns = pg::describe(concat("SELECT * FROM ", relation));
  std::vector<std::string> list;
  for (const std::string_view wanted : {"source_a", "key_a", "source_b", "key_b", "score"}) {
    const pg::Column& column = pg::require_column_loosely(columns, wanted, relation);
    list.push_back(
        concat(pg::identifier(column.name), wanted == "score" ? "::pg_catalog.float8" : "::pg_catalog.text"));
    // A real of 0.9 is a little under 0.9 as a float8; by way of its text it reaches merge_at => 0.9.
    if (column.type == FLOAT4OID) list.back().insert(list.back().rfind("::"), "::pg_catalog.text");
  }
  return concat("SELECT ", join(list), " FROM ", relation);
}

}  // namespace

void GivenPairs::check(const std::string& relation) {
  pg::read_rows(concat(query_of(relation), " LIMIT 0"), query_types(), [](pg::RowView) {});
}

GivenPairs::GivenPairs(const store::View& view, const catalog::MatchRule& rule)
    : view_(view), rule_(rule), pairs_(view.workspace) {
  view.progress.begin(concat("read pairs ", rule.name));
  constexpr size_t score = 4;
  Sorter given(view.workspace);
  std::string bytes;
  pg::read_rows(query_of(rule.relation), query_types(), [&](pg::RowView row) {
    view.progress.count();
    ++counts_.rows;
    if (std::any_of(row.nulls, row.nulls + score + 1, std::identity()) || std::isnan(row.real(score))) return;
    bytes = bytes_of(row.real(score));
    for (size_t i = 0; i < score; ++i) append_sized(bytes, row.text(i));
    given.add({}, bytes);
  });

  store::Records records(view, view.config.main_dataset());
  store::KeyDirectory numbers(records, tables.records.by_key, records.last_number(), view.workspace,
                              [&](pg::RowView record) { return records.layout().number_of(record); });
  for (Sorter::Reader reader = given.read(); reader.next();) {
    ByteReader pair(reader.payload());
    const auto value = pair.take<double>();
    const auto take_record = [&] {
      const std::string_view source = pair.take_sized();
      const std::string_view key = pair.take_sized();
      const auto record = static_cast<RecordNo>(numbers.find(source, key).value_or(0));
      if (record == 0 && counts_.first_fault.empty()) {
        counts_.first_fault = concat("source ", quoted_name(source), " has no record ", quoted_name(key));
      }
      return record;
    };
    const RecordNo a = take_record();
    const RecordNo b = take_record();
    if (a == 0 || b == 0) continue;
    ++counts_.usable;
    if (a == b) continue;
    bytes = pair_key(a, b);
    append_sortable(bytes, descending(value));
    pairs_.add(bytes, bytes_of(value));
  }
  counts_.faulty = counts_.rows - counts_.usable;
  if (counts_.first_fault.empty()) counts_.first_fault = "a key or the score is NULL";
}

GivenPairs::Stored GivenPairs::store(store::Output& output) {
  Stored result;
  store::TableView table(view_, tables.pairs);
  store::Edits edits(table, output);
  const Datum rule = pg::make_text(rule_.name);
  const auto touch = [&](pg::RowView pair) {
    for (const size_t end : {tables.pairs.record_a, tables.pairs.record_b})
      result.changed.push_back(static_cast<RecordNo>(pair.integer(end)));
  };
  const auto ends_of = [](pg::RowView pair) {
    return std::pair(pair.integer(tables.pairs.record_a), pair.integer(tables.pairs.record_b));
  };
  const pg::StoredRow* stored = table.first(tables.pairs.by_rule, {rule});
  const auto pass_stored = [&](bool keeps) {
    if (!keeps) {
      touch(*stored);
      edits.remove(*stored);
    }
    ++result.count_before;
    stored = table.next(tables.pairs.by_rule);
  };

  pg::Row row = table.new_row();
  row.set(tables.pairs.rule, rule);
  for (Sorter::Reader reader = pairs_.read(); reader.next();) {
    const std::pair<int64_t, int64_t> ends(load_sortable<uint32_t>(reader.key()),
                                           load_sortable<uint32_t>(reader.key(), 4));
    if (ends == ends_of(row)) continue;
    row.set(tables.pairs.record_a, Int64GetDatum(ends.first));
    row.set(tables.pairs.record_b, Int64GetDatum(ends.second));
    row.set(tables.pairs.score, Float8GetDatum(load<double>(reader.payload())));
    while (stored != nullptr && ends_of(*stored) < ends) pass_stored(false);
    if (stored != nullptr && ends_of(*stored) == ends) {
      if (edits.update(*stored, row)) touch(row);
      pass_stored(true);
    } else {
      edits.insert(row);
      touch(row);
    }
  }
  while (stored != nullptr) pass_stored(false);
  edits.finish();

  result.counts = edits.counts();
  result.counts.read = counts_.rows;
  result.counts.rejected = counts_.faulty;
  return result;
}

void GivenPairs::guard(const Stored& stored) {
  counts_.absent = stored.counts.deleted;
  LoadGuard{.subject = concat("the pairs of rule ", quoted_name(rule_.name)),
            .how_to_skip = concat("skip_guard => ", pg::literal(pg::identifier(rule_.name)))}
      .check(counts_, [&] { return stored.count_before; });
}

PairRule::PairRule(const store::View& view, const catalog::MatchRule& config)
    : LinkRule(config),
      Partners(view, name(), config.review_at.value_or(config.merge_at.value_or(0))),
      condition_(config, view.config.main_dataset()),
      merge_at_(config.merge_at.value_or(0)) {}

void PairRule::link(store::Scope& scope, LinkSink& sink) {
  Sorter links(pairs_.view.workspace);
  std::string key;
  scope.for_each_row_of(pairs_, tables.pairs.by_a, [&](Node a, const pg::StoredRow& pair) {
    const Node b = scope.node_of(static_cast<RecordNo>(pair.integer(tables.pairs.record_b)));
    if (!is_own(pair) || b == no_node || !scope.is_active(a) || !scope.is_active(b)) return;
    key.clear();
    append_sortable(key, descending(pair.real(tables.pairs.score)));
    append_sortable(key, std::min(a, b));
    append_sortable(key, std::max(a, b));
    links.add(key, bytes_of(pair.real(tables.pairs.score)));
  });
  for (Sorter::Reader reader = links.read(); reader.next();) {
    const auto a = load_sortable<Node>(reader.key(), sizeof(double));
    const auto b = load_sortable<Node>(reader.key(), sizeof(double) + sizeof(Node));
    const auto score = load<double>(reader.payload());
    if (sink.cluster_of(a) == sink.cluster_of(b) || !condition_.holds(scope, a, b)) continue;
    if (score >= merge_at_) {
      sink.link(a, b, score);
    } else {
      sink.doubt(a, b, score);
    }
  }
}

}  // namespace er::match

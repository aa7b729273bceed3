#include "match/pair_rule.h"

#include <cmath>

#include "base/bytes.h"
#include "base/load_guard.h"
#include "base/text.h"
#include "match/score_order.h"
#include "pg/names.h"
#include "store/key_directory.h"

namespace er::match {
namespace {

using store::RecordNo;

// Sorts the relation's pairs by their records, and each pair's scores downwards.
void read_pairs(store::Batch& batch, store::Scope& scope, const std::string& relation, Sorter& pairs,
                LoadCounts& counts) {
  constexpr size_t score = 4;
  Sorter given(batch.workspace);
  std::string bytes;
  pg::read_rows(PairRule::query_of(relation), PairRule::query_types(), [&](pg::RowView row) {
    batch.progress.count();
    ++counts.rows;
    if (std::any_of(row.nulls, row.nulls + score + 1, std::identity()) || std::isnan(row.real(score))) return;
    bytes = bytes_of(row.real(score));
    for (size_t i = 0; i < score; ++i) append_sized(bytes, row.text(i));
    given.add({}, bytes);
  });

  store::KeyDirectory numbers(scope.records(), store::Records::by_key, scope.records().last_number(), batch.workspace,
                              [&](pg::RowView record) { return scope.layout().number_of(record); });
  for (Sorter::Reader reader = given.read(); reader.next();) {
    ByteReader pair(reader.payload());
    const auto value = pair.take<double>();
    const auto take_record = [&] {
      const std::string_view source = pair.take_sized();
      const std::string_view key = pair.take_sized();
      const auto record = static_cast<RecordNo>(numbers.find(source, key).value_or(0));
      if (record == 0 && counts.first_fault.empty()) {
        counts.first_fault = concat("source ", quoted_name(source), " has no record ", quoted_name(key));
      }
      return record;
    };
    const RecordNo a = take_record();
    const RecordNo b = take_record();
    if (a == 0 || b == 0) continue;
    ++counts.usable;
    if (a == b) continue;
    bytes = StoredPairs::key_of(a, b);
    append_sortable(bytes, descending(value));
    pairs.add(bytes, bytes_of(value));
  }
  counts.faulty = counts.rows - counts.usable;
  if (counts.first_fault.empty()) counts.first_fault = "a key or the score is NULL";
}

}  // namespace

PairRule::PairRule(store::Batch& batch, const store::ConfigRow& config)
    : LinkRule(config),
      Partners(batch, name(), config.real(config.has("review_at") ? "review_at" : "merge_at")),
      batch_(batch),
      config_(config),
      condition_(config, batch.entity.main_dataset()),
      merge_at_(config.real("merge_at")) {}

std::string PairRule::query_of(const std::string& name) {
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

void PairRule::refresh(store::Scope& scope, bool skips_guard) {
  store::Step& step = batch_.add_step("pairs", name());
  const store::StepTimer timer(step);
  batch_.progress.begin(concat("read pairs ", name()));
  Sorter given(batch_.workspace);
  LoadCounts counts;
  read_pairs(batch_, scope, config_.text("relation"), given, counts);

  StoredPairs table(batch_);
  const Datum rule = pg::make_text(name());
  const auto touch = [&](pg::RowView pair) {
    for (const size_t end : {StoredPairs::first_record, StoredPairs::second_record}) {
      batch_.work.to_match.push_back(static_cast<RecordNo>(pair.integer(end)));
    }
  };
  const auto ends_of = [](pg::RowView pair) {
    return std::pair(pair.integer(StoredPairs::first_record), pair.integer(StoredPairs::second_record));
  };
  int64_t stored_count = 0;
  const pg::StoredRow* stored = table.first(StoredPairs::by_rule, {rule});
  const auto pass_stored = [&](bool keeps) {
    if (!keeps) {
      touch(*stored);
      table.remove(*stored);
    }
    ++stored_count;
    stored = table.next(StoredPairs::by_rule);
  };

  pg::Row row = table.new_row();
  row.set(StoredPairs::rule, rule);
  for (Sorter::Reader reader = given.read(); reader.next();) {
    const std::pair<int64_t, int64_t> ends(load_sortable<uint32_t>(reader.key()),
                                           load_sortable<uint32_t>(reader.key(), 4));
    if (ends == ends_of(row)) continue;
    row.set(StoredPairs::first_record, Int64GetDatum(ends.first));
    row.set(StoredPairs::second_record, Int64GetDatum(ends.second));
    row.set(StoredPairs::score, Float8GetDatum(load<double>(reader.payload())));
    while (stored != nullptr && ends_of(*stored) < ends) pass_stored(false);
    if (stored != nullptr && ends_of(*stored) == ends) {
      if (table.update(*stored, row)) touch(row);
      pass_stored(true);
    } else {
      table.insert(row);
      touch(row);
    }
  }
  while (stored != nullptr) pass_stored(false);
  table.sync();

  step.counts = table.counts();
  step.counts.read = counts.rows;
  step.counts.rejected = counts.faulty;
  counts.absent = step.counts.deleted;
  if (counts.faulty > 0) {
    batch_.remarks.push_back(
        concat("unusable pairs of rule ", quoted_name(name()), ": ", counts.faulty, " (", counts.first_fault, ")"));
  }
  if (skips_guard) return;
  LoadGuard{.subject = concat("the pairs of rule ", quoted_name(name())),
            .how_to_skip = concat("skip_guard => ", pg::literal(pg::identifier(name())))}
      .check(counts, [&] { return stored_count; });
}

void PairRule::link(store::Scope& scope, LinkSink& sink) {
  Sorter links(batch_.workspace);
  std::string key;
  StoredPairs pairs(batch_);
  scope.for_each_row_of(pairs, StoredPairs::by_first, [&](Node a, const pg::StoredRow& pair) {
    const Node b = scope.node_of(static_cast<RecordNo>(pair.integer(StoredPairs::second_record)));
    if (!is_own(pair) || b == no_node || !scope.is_active(a) || !scope.is_active(b)) return;
    key.clear();
    append_sortable(key, descending(pair.real(StoredPairs::score)));
    append_sortable(key, std::min(a, b));
    append_sortable(key, std::max(a, b));
    links.add(key, bytes_of(pair.real(StoredPairs::score)));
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

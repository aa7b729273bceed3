#include "toolbox/survivorship/record_order.h"

#include "base/interrupt.h"
#include "pg/guard.h"

extern "C" {
#include <parser/parser.h>
}

namespace er::toolbox {
namespace {

constexpr const char* hint = "List columns, each with ASC or DESC and NULLS FIRST or NULLS LAST if you like.";

[[noreturn]] void refuse(const std::string& list) {
  throw Error(sqlstate::syntax_error, concat("order_by is not a list of columns: ", list), hint);
}

// The server's parser reads it. Nothing of it is run.
List* parse_terms(const std::string& list) {
  const std::string sql = concat("SELECT ORDER BY ", list, "\nLIMIT ALL OFFSET 0 FOR READ ONLY");
  List* statements = NIL;
  pg::explained(concat("in order_by: ", list), hint,
                [&] { statements = pg::call([&] { return raw_parser(sql.c_str(), RAW_PARSE_DEFAULT); }); });
  if (list_length(statements) != 1) refuse(list);
  return castNode(SelectStmt, linitial_node(RawStmt, statements)->stmt)->sortClause;
}

}  // namespace

RecordOrder::RecordOrder(const std::string& list, const pg::Columns& columns, std::string_view owner) {
  List* terms = parse_terms(list);
  for (int i = 0; i < list_length(terms); ++i) {
    const SortBy* term = list_nth_node(SortBy, terms, i);
    const List* name = IsA(term->node, ColumnRef) ? castNode(ColumnRef, term->node)->fields : NIL;
    if (list_length(name) != 1 || !IsA(linitial(name), String) || term->sortby_dir == SORTBY_USING) refuse(list);
    const size_t position = pg::require_column(columns, strVal(linitial(name)), owner);
    survive::KeyColumn& key = terms_.emplace_back(columns[position], position);
    key.descending = term->sortby_dir == SORTBY_DESC;
    key.nulls_first =
        term->sortby_nulls == SORTBY_NULLS_DEFAULT ? key.descending : term->sortby_nulls == SORTBY_NULLS_FIRST;
  }
}

bool RecordOrder::precedes(pg::RowView a, pg::RowView b) const {
  check_interrupts();
  for (const auto& [position, order, stored_as, descending, nulls_first] : terms_) {
    if (a.nulls[position] != b.nulls[position]) return a.nulls[position] == nulls_first;
    if (a.nulls[position]) continue;
    const int sign = order.compare(order.key(a.values[position]), order.key(b.values[position]));
    if (sign != 0) return (sign > 0) == descending;
  }
  return false;
}

void RecordOrder::sort(survive::Group& group, TupleDesc descriptor) const {
  if (terms_.empty() || group.size() == 1) return;
  if (!group.is_spilled()) {
    std::ranges::stable_sort(group.held(), [this](pg::RowView a, pg::RowView b) { return precedes(a, b); });
    return;
  }
  const auto sorter = survive::sort_by_operators(terms_, group.workspace());
  group.for_each([&](uint32_t, pg::RowView row) { sorter->add(tuple_of(row, descriptor), row); });
  group.clear();
  group.free_memory();
  sorter->read([&](std::string_view tuple) { group.add(tuple); }, [] {});
}

}  // namespace er::toolbox

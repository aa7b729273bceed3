// er.survive_table: sorts the input into groups, and writes what survives of each.

#include <memory>
#include <string>
#include <vector>

#include "base/interrupt.h"
#include "pg/arguments.h"
#include "pg/names.h"
#include "pg/query.h"
#include "pg/settings.h"
#include "pg/snapshot.h"
#include "pg/table_writer.h"
#include "survive/group_sorter.h"
#include "survive/survivor.h"

extern "C" {
#include <access/heaptoast.h>
#include <parser/parser.h>
#include <utils/varlena.h>
}

namespace er::toolbox {
namespace {

using survive::GroupSorter;
using survive::KeyColumn;
using Form = pg::ValueOrder::Form;

std::string_view bytes_of_tuple(HeapTuple tuple) {
  return {reinterpret_cast<const char*>(tuple->t_data), tuple->t_len};
}

// The row as the bytes of a heap tuple, in the current memory.
std::string_view tuple_of(pg::RowView row, TupleDesc descriptor) {
  return bytes_of_tuple(pg::call(
      [&] { return heap_form_tuple(descriptor, const_cast<Datum*>(row.values), const_cast<bool*>(row.nulls)); }));
}

constexpr const char* order_hint = "List columns, each with ASC or DESC and NULLS FIRST or NULLS LAST if you like.";

[[noreturn]] void refuse(const std::string& list) {
  throw Error(sqlstate::syntax_error, concat("order_by is not a list of columns: ", list), order_hint);
}

// The server's parser reads it. Nothing of it is run.
List* parse_terms(const std::string& list) {
  const std::string sql = concat("SELECT ORDER BY ", list, "\nLIMIT ALL OFFSET 0 FOR READ ONLY");
  List* statements = NIL;
  pg::explained(concat("in order_by: ", list), order_hint,
                [&] { statements = pg::call([&] { return raw_parser(sql.c_str(), RAW_PARSE_DEFAULT); }); });
  if (list_length(statements) != 1) refuse(list);
  return castNode(SelectStmt, linitial_node(RawStmt, statements)->stmt)->sortClause;
}

// The order of the records within a group, from a list like SQL's ORDER BY.
class RecordOrder {
 public:
  // `owner` is what has the columns, for errors.
  RecordOrder(const std::string& list, const pg::Columns& columns, std::string_view owner) {
    List* terms = pg::is_blank(list) ? NIL : parse_terms(list);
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

  // Records that tie keep their order. The group is of heap tuples of `descriptor`.
  void sort(survive::Group& group, TupleDesc descriptor) const {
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

 private:
  bool precedes(pg::RowView a, pg::RowView b) const {
    check_interrupts();
    for (const auto& [position, order, stored_as, descending, nulls_first] : terms_) {
      if (a.nulls[position] != b.nulls[position]) return a.nulls[position] == nulls_first;
      if (a.nulls[position]) continue;
      const int sign = order.compare(order.key(a.values[position]), order.key(b.values[position]));
      if (sign != 0) return (sign > 0) == descending;
    }
    return false;
  }

  std::vector<survive::KeyColumn> terms_;
};

// The input's columns. Rules may read those of the group key, and choose the others.
struct Layout {
  Layout(const std::string& input, const std::string& group_by)
      : columns(pg::describe(concat("TABLE ", input))),
        descriptor(pg::descriptor_of(columns)),
        is_target(columns.size(), true) {
    for (const std::string& name : pg::parse_names(group_by, "group_by")) {
      const size_t position = pg::require_column(columns, name, input);
      if (is_target[position]) keys.emplace_back(columns[position], position);
      is_target[position] = false;
    }
    if (keys.empty()) {
      throw Error(sqlstate::invalid_parameter_value, "group_by names no column",
                  "Name the columns that identify a group. To make one row of a whole table, use er.survive.");
    }
  }

  bool has_key(Form form) const {
    return std::ranges::any_of(keys, [&](const KeyColumn& key) { return key.order.form() == form; });
  }

  pg::Columns columns;
  TupleDesc descriptor;
  std::vector<bool> is_target;
  std::vector<KeyColumn> keys;
};

Oid create_like(const std::string& name, const std::string& input) {
  Oid table = InvalidOid;
  pg::explained(concat("creating the output table ", name),
                "Name a table that is not there yet, as in SQL, in a schema where you may create one.", [&] {
                  const Datum given = pg::make_text(name);
                  const RangeVar* parsed = pg::call(
                      [&] { return makeRangeVarFromNameList(textToQualifiedNameList(DatumGetTextPP(given))); });
                  const Oid schema = pg::call([&] { return RangeVarGetCreationNamespace(parsed); });
                  const char* schema_name = pg::call([&] { return get_namespace_name_or_temp(schema); });
                  pg::execute(concat("CREATE TABLE ", pg::qualified(schema_name, parsed->relname), " AS TABLE ", input,
                                     " WITH NO DATA"));
                  table = pg::call([&] { return get_relname_relid(parsed->relname, schema); });
                });
  return table;
}

// A NULL that a domain forbids would make a table that cannot be restored from its dump.
void check_null(const pg::Column& column) {
  pg::explained(concat("no value survived for column ", quoted_name(column.name)),
                "Add a rule with at_least_one for it.",
                [&] { pg::call([&] { domain_check(0, true, column.type, nullptr, nullptr); }); });
}

// The table that er.survive_table makes.
class OutputTable {
 public:
  // It gets the columns of `input`, a quoted name. Rows will come with those in the order of `columns`.
  OutputTable(const std::string& name, const std::string& input, const pg::Columns& columns)
      : table_(create_like(name, input), pg::fields_of(columns)), writer_(pg::TableWriter::open(table_)) {
    for (size_t i = 0; i < columns.size(); ++i) {
      if (pg::call([&] { return get_typtype(columns[i].type); }) == TYPTYPE_DOMAIN) domains_.push_back(i);
    }
  }

  void insert(pg::RowView row) {
    std::erase_if(domains_, [&](size_t position) {
      if (row.nulls[position]) check_null(table_.columns()[position]);
      return row.nulls[position];
    });
    writer_->insert(row);
  }

  void finish() { writer_->flush(); }

 private:
  pg::Table table_;
  std::vector<size_t> domains_;  // the columns whose domain has not yet been asked about NULL
  std::unique_ptr<pg::TableWriter> writer_;
};

// Rows are copied as they lie in their table, and taken apart only as far as their key.
void read_in_order(const std::string& input, const Layout& layout, GroupSorter& sorter) {
  pg::LocalSettings settings;
  settings.set("synchronize_seqscans", "off");
  settings.set("max_parallel_workers_per_gather", "0");
  const auto key_end = static_cast<int>(std::ranges::max(layout.keys, {}, &KeyColumn::position).position + 1);
  const auto add = [&](TupleTableSlot* slot) {
    HeapTuple tuple = pg::call([&] {
      slot_getsomeattrs(slot, key_end);
      HeapTuple stored = ExecFetchSlotHeapTuple(slot, false, nullptr);
      return HeapTupleHasExternal(stored) ? toast_flatten_tuple(stored, layout.descriptor) : stored;
    });
    sorter.add(bytes_of_tuple(tuple), {slot->tts_values, slot->tts_isnull});
  };
  const std::string query = concat("TABLE ", input);
  const auto snapshot = pg::ReadSnapshot::fresh({query});
  pg::read_slots(query, layout.columns, add);
}

// What a visit allocates in the server is freed after it.
void read_groups(GroupSorter& sorter, survive::Group& group, FunctionRef<void()> visit) {
  pg::Arena memory;
  const pg::AllocateIn scope(memory);
  sorter.read([&](std::string_view tuple) { group.add(tuple); },
              [&] {
                visit();
                group.clear();
                group.free_memory();
                if (!memory.context()->isReset) memory.reset();
              });
}

}  // namespace

ER_PROCEDURE(er_survive_table) {
  const pg::Arguments arguments(fcinfo);
  const std::string input = pg::relation_name(pg::find_relation(arguments.text(0)));
  const Layout layout(input, arguments.text(2));
  const pg::Columns& columns = layout.columns;
  survive::Survivor survivor(arguments.text(3), columns, layout.is_target);
  const RecordOrder order(arguments.optional_text(4).value_or(""), columns, input);
  const bool sorts = arguments.flag(5);
  OutputTable output(arguments.text(1), input, columns);

  // A collation is slow, so such text is grouped by its bytes, and only the surviving rows are sorted by the collation.
  Workspace workspace = pg::make_workspace();
  const bool by_bytes = sorts && !layout.has_key(Form::other);
  const auto rows = by_bytes ? sort_by_bytes(layout.keys, workspace)
                    : sorts  ? sort_by_operators(layout.keys, workspace)
                             : keep_in_order(layout.keys, workspace);
  const auto survivors =
      by_bytes && layout.has_key(Form::collated) ? sort_by_operators(layout.keys, workspace) : nullptr;
  read_in_order(input, layout, *rows);

  survive::Group group(columns, workspace, layout.descriptor);
  read_groups(*rows, group, [&] {
    order.sort(group, layout.descriptor);
    pg::Row& survived = survivor.assemble(group);
    for (const KeyColumn& key : layout.keys) survived.set(key.position, group.back()[key.position]);
    survivors ? survivors->add(tuple_of(survived, layout.descriptor), survived) : output.insert(survived);
  });
  if (survivors) {
    read_groups(*survivors, group, [&] { output.insert(group[0]); });
  }
  output.finish();
}

}  // namespace er::toolbox

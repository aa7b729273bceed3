// er.survive_table: sorts the input into groups, and writes what survives of each.
#include <memory_resource>

#include "pg/arguments.h"
#include "pg/names.h"
#include "pg/query.h"
#include "pg/settings.h"
#include "survive/group_buffer.h"
#include "survive/group_sorter.h"
#include "survive/output_table.h"
#include "survive/record_order.h"

namespace er::survive {
namespace {

using Form = ValueOrder::Form;

// The input's columns, with the group key last, where rules read it and do not choose it.
struct Layout {
  Layout(const std::string& input, const std::string& group_by) {
    const pg::Columns all = pg::describe(concat("TABLE ", input));
    pg::Columns key_columns;
    for (const std::string& name : pg::parse_names(group_by, "group_by")) {
      if (!pg::find_column(key_columns, name)) key_columns.push_back(all[pg::require_column(all, name, input)]);
    }
    if (key_columns.empty()) {
      throw Error(sqlstate::invalid_parameter_value, "group_by names no column",
                  "Name the columns that identify a group. To make one row of a whole table, use er.survive.");
    }
    std::ranges::copy_if(all, std::back_inserter(columns),
                         [&](const pg::Column& column) { return !pg::find_column(key_columns, column.name); });
    target_count = columns.size();
    columns.insert(columns.end(), key_columns.begin(), key_columns.end());
    for (size_t i = target_count; i < columns.size(); ++i) keys.emplace_back(columns, i);
  }

  bool has_key(Form form) const {
    return std::ranges::any_of(keys, [&](const KeyColumn& key) { return key.order.form() == form; });
  }

  bool in_one_group(pg::RowView a, pg::RowView b) const {
    return std::ranges::all_of(keys, [&](const KeyColumn& key) {
      const auto& [position, order] = key;
      return a[position] && b[position] && order.equal(order.key(a.values[position]), order.key(b.values[position]));
    });
  }

  pg::Columns columns;
  size_t target_count = 0;
  std::vector<KeyColumn> keys;
};

void read_in_order(const std::string& input, const pg::Columns& columns, GroupSorter& sorter) {
  pg::LocalSettings settings;
  settings.set("synchronize_seqscans", "off");
  settings.set("max_parallel_workers_per_gather", "0");
  pg::execute(concat("SELECT ", pg::identifiers(pg::names_of(columns)), " FROM ", input), {},
              [&](pg::RowView row) { sorter.add(row); });
}

// Visits each run of rows with one key. What a visit allocates in the server is freed after it.
void read_groups(GroupSorter& sorter, const Layout& layout, FunctionRef<void(GroupBuffer&)> visit) {
  constexpr size_t usual_group_bytes = size_t{64} << 10;
  std::vector<char> first_block(usual_group_bytes);
  std::pmr::monotonic_buffer_resource copies(first_block.data(), first_block.size());
  GroupBuffer group(layout.columns.size());
  pg::Arena memory;
  const pg::AllocateIn scope(memory);

  const auto add = [&](std::string_view packed) {
    auto* copy = static_cast<char*>(copies.allocate(packed.size(), alignof(Datum)));
    packed.copy(copy, packed.size());
    group.add([&](Datum* values, bool* nulls) { pg::unpack(layout.columns, copy, values, nulls); });
  };
  sorter.read([&](std::string_view packed) {
    add(packed);
    if (group.size() == 1 || layout.in_one_group(group[0], group[group.size() - 1])) return;
    group.drop_last();
    visit(group);
    group.clear();
    copies.release();
    if (!memory.context()->isReset) memory.reset();
    add(packed);
  });
  if (group.size() > 0) visit(group);
}

}  // namespace

ER_FUNCTION(er_survive_table) {
  const pg::Arguments arguments(fcinfo);
  const std::string input = pg::relation_name(pg::find_relation(arguments.text(0)));
  const Layout layout(input, arguments.text(2));
  const pg::Columns& columns = layout.columns;
  Survivor survivor(arguments.text(3), columns, layout.target_count, false);
  const std::string order_by = arguments.optional_text(4).value_or("");
  const RecordOrder order = pg::is_blank(order_by) ? RecordOrder() : RecordOrder(order_by, columns, input);
  const bool sorts = arguments.flag(5);
  OutputTable output(arguments.text(1), input, columns);

  // Bytes bring collated text together far sooner than its collation, which then has only the survivors to sort.
  Workspace workspace = pg::make_workspace();
  const bool by_bytes = !sorts || !layout.has_key(Form::other);
  const auto rows = (by_bytes ? sort_by_bytes : sort_by_operators)(
      columns, std::span(layout.keys).first(sorts ? layout.keys.size() : 0), workspace);
  const auto survivors = sorts && by_bytes && layout.has_key(Form::collated)
                             ? sort_by_operators(columns, layout.keys, workspace)
                             : nullptr;
  read_in_order(input, columns, *rows);

  pg::LocalSettings settings;
  settings.pin_formats();
  read_groups(*rows, layout, [&](GroupBuffer& group) {
    const std::span<pg::RowView> records = group.records();
    order.sort(records);
    const pg::RowView survived = group.assemble(survivor.choose(records));
    survivors ? survivors->add(survived) : output.insert(survived);
  });
  if (survivors) read_groups(*survivors, layout, [&](GroupBuffer& group) { output.insert(group[0]); });
  output.finish();
  return 0;
}

}  // namespace er::survive

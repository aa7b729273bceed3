// er.survive_table: sorts the input into groups, and writes what survives of each.
#include "pg/arguments.h"
#include "pg/names.h"
#include "pg/query.h"
#include "pg/settings.h"
#include "pg/snapshot.h"
#include "survive/group_sorter.h"
#include "survive/survivor.h"
#include "toolbox/survivorship/output_table.h"
#include "toolbox/survivorship/record_order.h"

extern "C" {
#include <access/heaptoast.h>
}

namespace er::toolbox {
namespace {

using survive::GroupSorter;
using survive::KeyColumn;
using Form = pg::ValueOrder::Form;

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
  const std::string order_by = arguments.optional_text(4).value_or("");
  const RecordOrder order = pg::is_blank(order_by) ? RecordOrder() : RecordOrder(order_by, columns, input);
  const bool sorts = arguments.flag(5);
  OutputTable output(arguments.text(1), input, columns);

  // Sorting by bytes groups collated text far sooner than its collation does, which then sorts only the survivors.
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

// er.survive_table: sorts the input into groups, and writes what survives of each.
#include <memory_resource>

#include "pg/arguments.h"
#include "pg/names.h"
#include "pg/query.h"
#include "pg/settings.h"
#include "pg/snapshot.h"
#include "survive/group_buffer.h"
#include "survive/group_sorter.h"
#include "survive/output_table.h"
#include "survive/record_order.h"

extern "C" {
#include <access/heaptoast.h>
}

namespace er::survive {
namespace {

using Form = pg::ValueOrder::Form;

// The input's columns. Rules may read those of the group key, and choose the others.
struct Layout {
  Layout(const std::string& input, const std::string& group_by)
      : columns(pg::describe(concat("TABLE ", input))),
        descriptor(pg::descriptor_of(columns)),
        is_target(columns.size(), true) {
    for (const std::string& name : pg::parse_names(group_by, "group_by")) {
      const size_t position = pg::require_column(columns, name, input);
      if (is_target[position]) keys.emplace_back(columns, position);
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

  bool in_one_group(pg::RowView a, pg::RowView b) const {
    return std::ranges::all_of(keys, [&](const KeyColumn& key) {
      const auto& [position, order] = key;
      return a[position] && b[position] && order.equal(order.key(a.values[position]), order.key(b.values[position]));
    });
  }

  pg::Columns columns;
  TupleDesc descriptor;
  std::vector<bool> is_target;
  std::vector<KeyColumn> keys;
};

std::string_view bytes_of_tuple(HeapTuple tuple) {
  return {reinterpret_cast<const char*>(tuple->t_data), tuple->t_len};
}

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

// Visits each run of rows with one key, which are the first `size` of a buffer.
// What a visit allocates in the server is freed after it.
void read_groups(GroupSorter& sorter, const Layout& layout, FunctionRef<void(GroupBuffer&, size_t size)> visit) {
  constexpr size_t block_size = size_t{16} << 10;
  std::vector<char> first_block(block_size);
  std::pmr::monotonic_buffer_resource copies(first_block.data(), first_block.size());
  size_t copied = 0;
  GroupBuffer group(layout.descriptor);
  pg::Arena memory;
  const pg::AllocateIn scope(memory);

  const auto add = [&](std::string_view tuple) {
    void* copy = copies.allocate(tuple.size(), MAXIMUM_ALIGNOF);
    copied += tuple.copy(static_cast<char*>(copy), tuple.size());
    group.add(static_cast<HeapTupleHeader>(copy), tuple.size());
  };
  sorter.read([&](std::string_view tuple) {
    add(tuple);
    const size_t last = group.size() - 1;
    if (last == 0 || layout.in_one_group(group[last - 1], group[last])) return;
    visit(group, last);
    if (!memory.context()->isReset) memory.reset();
    if (copied < block_size / 2) return group.keep_last();
    group.clear();
    copies.release();
    copied = 0;
    add(tuple);
  });
  if (group.size() > 0) visit(group, group.size());
}

}  // namespace

ER_FUNCTION(er_survive_table) {
  const pg::Arguments arguments(fcinfo);
  const std::string input = pg::relation_name(pg::find_relation(arguments.text(0)));
  const Layout layout(input, arguments.text(2));
  const pg::Columns& columns = layout.columns;
  Survivor survivor(arguments.text(3), columns, layout.is_target, false);
  const std::string order_by = arguments.optional_text(4).value_or("");
  const RecordOrder order = pg::is_blank(order_by) ? RecordOrder() : RecordOrder(order_by, columns, input);
  const bool sorts = arguments.flag(5);
  OutputTable output(arguments.text(1), input, columns);

  // Bytes bring collated text together far sooner than its collation, which then has only the survivors to sort.
  Workspace workspace = pg::make_workspace();
  const bool by_bytes = !sorts || !layout.has_key(Form::other);
  const auto rows = by_bytes ? sort_by_bytes(std::span(layout.keys).first(sorts ? layout.keys.size() : 0), workspace)
                             : sort_by_operators(columns, layout.keys, workspace);
  const auto survivors = sorts && by_bytes && layout.has_key(Form::collated)
                             ? sort_by_operators(columns, layout.keys, workspace)
                             : nullptr;
  read_in_order(input, layout, *rows);

  read_groups(*rows, layout, [&](GroupBuffer& group, size_t size) {
    const std::span<pg::RowView> records = group.records(size);
    order.sort(records);
    pg::Row& survived = group.assemble(survivor.choose(records));
    for (const KeyColumn& key : layout.keys) survived.set(key.position, records.back()[key.position]);
    if (!survivors) return output.insert(survived);
    HeapTuple tuple = pg::call([&] { return heap_form_tuple(layout.descriptor, survived.values(), survived.nulls()); });
    survivors->add(bytes_of_tuple(tuple), survived);
  });
  if (survivors) read_groups(*survivors, layout, [&](GroupBuffer& group, size_t) { output.insert(group[0]); });
  output.finish();
  return 0;
}

}  // namespace er::survive

#include "store/scope.h"

#include <bit>
#include <boost/unordered/unordered_flat_set.hpp>

#include "base/bytes.h"
#include "base/interrupt.h"
#include "base/sorter.h"
#include "base/vectors.h"
#include "pg/settings.h"

namespace er::store {
namespace {

// Bytes that sort as the indexes on source and key do.
std::string name_key(std::string_view source, std::string_view key) {
  return concat(source, std::string(1, '\0'), key);
}

}  // namespace

Scope::Scope(const View& view) : view_(view), records_(view, view.config.main_dataset()), xref_(view, tables.xref) {}

bool Scope::is_too_much(size_t record_count) const {
  constexpr size_t probes_per_scanned_row = 5;
  if (pg::forced_path() != pg::ForcedPath::none) return pg::forced_path() == pg::ForcedPath::whole;
  return record_count * probes_per_scanned_row > static_cast<size_t>(records_.last_number()) || is_memory_short();
}

Node Scope::place_of(RecordNo number) const {
  if (!places_.empty()) return static_cast<size_t>(number) < places_.size() ? places_[number] : no_node;
  const auto found = few_places_.find(number);
  return found == few_places_.end() ? no_node : found->second;
}

void Scope::set_place(RecordNo number, Node place) {
  const auto room = static_cast<size_t>(records_.last_number()) + 1;
  if (static_cast<size_t>(number) >= room) {
    throw catalog::damage(concat("er_records holds number ", number, ", which was never issued"));
  }
  if (places_.empty() && (is_everything_ || 8 * few_places_.size() > room)) {
    places_.assign(room, no_node);
    for (const auto& [known, known_place] : std::exchange(few_places_, {})) places_[known] = known_place;
  }
  (places_.empty() ? few_places_[number] : places_.at(number)) = place;
}

void Scope::add(RecordNo number, GlobalId id, bool is_in_xref) {
  set_place(number, static_cast<Node>(numbers_.size()));
  numbers_.push_back(number);
  ids_.push_back(id);
  in_xref_.push_back(is_in_xref);
}

pg::RowView Scope::remember(pg::RowView record) {
  if (is_everything_ || is_memory_short() || rows_.contains(layout().number_of(record))) return record;
  pg::packed_in(packed_, records_.stored_columns(), record);
  constexpr size_t bytes_in_maps = 120;
  const size_t row_size = packed_.size() + (sizeof(Datum) + 1) * records_.stored_columns().size();
  const size_t bytes = std::bit_ceil(row_size) + bytes_in_maps;  // as the server rounds it
  row_bytes_ += bytes;
  view_.workspace.memory_used += bytes;
  return rows_[layout().number_of(record)] = pg::unpack_copy(records_.stored_columns(), packed_, memory_.context());
}

void Scope::forget_rows() {
  view_.workspace.memory_used -= std::exchange(row_bytes_, 0);
  std::exchange(rows_, {});
}

std::optional<pg::RowView> Scope::peek(RecordNo number) {
  if (const auto found = rows_.find(number); found != rows_.end()) return found->second;
  const pg::StoredRow* record = records_.numbered(number);
  return record == nullptr ? std::nullopt : std::optional(remember(*record));
}

pg::RowView Scope::existing_record(RecordNo number) {
  if (const auto record = peek(number)) return *record;
  throw Error(sqlstate::data_corrupted, "an index of er_records misses a row", "REINDEX it.");
}

pg::RowView Scope::lasting_record(RecordNo number) {
  if (const auto found = rows_.find(number); found != rows_.end()) return found->second;
  const pg::RowView record = existing_record(number);
  pg::packed_in(packed_, records_.stored_columns(), record);
  return pg::unpack_copy(records_.stored_columns(), packed_, CurrentMemoryContext);
}

void Scope::gather(RecordNo number) {
  if (!is_gathered(number)) gather_within({}, {&number, 1}, [](size_t) { return true; });
}

void Scope::gather_named(const catalog::TableFormat& table, pg::RowView row, size_t column) {
  const auto number = static_cast<RecordNo>(row.integer(column));
  gather(number);
  if (!is_gathered(number)) throw catalog::damage(concat(table.name(), " names record ", number, ", which is missing"));
}

void Scope::gather_cluster(GlobalId id) {
  gather_within({id}, {}, [](size_t) { return true; });
}

bool Scope::gather_clusters(std::span<const GlobalId> ids, std::span<const RecordNo> records) {
  if (is_too_much(ids.size() + records.size())) return false;
  std::vector<GlobalId> known = ids_;
  sort_and_drop_repeats(known);
  std::vector<GlobalId> wanted;
  std::ranges::copy_if(ids, std::back_inserter(wanted),
                       [&](GlobalId id) { return !std::ranges::binary_search(known, id); });
  return gather_within(std::move(wanted), records, [&](size_t count) { return !is_too_much(count); });
}

// Each index is probed in its own order, so that most probes find their page in the processor's cache.
bool Scope::gather_within(std::vector<GlobalId> ids, std::span<const RecordNo> records,
                          FunctionRef<bool(size_t)> has_room_for) {
  if (is_everything_) return true;
  using Name = std::pair<std::string_view, std::string_view>;
  boost::unordered_flat_set<Name> given;  // of the rows that are kept in memory; it only saves probes
  for (const RecordNo number : records) {
    const auto record = is_gathered(number) ? std::nullopt : peek(number);
    if (!record) continue;
    const pg::StoredRow* member =
        xref_.first(tables.xref.by_key, {(*record)[layout().source], (*record)[layout().key]});
    add(number, member == nullptr ? no_id : member->integer(tables.xref.global_id), member != nullptr);
    if (rows_.contains(number)) given.emplace(layout().source_of(*record), layout().key_of(*record));
    if (ids_.back() > no_id) ids.push_back(ids_.back());
    if (!has_room_for(numbers_.size())) return false;
  }

  sort_and_drop_repeats(ids);
  Sorter members(view_.workspace);
  for (const GlobalId id : ids) {
    xref_.find(tables.xref.by_id, {Int64GetDatum(id)}, [&](const pg::StoredRow& member) {
      const Name name(member.text(tables.xref.source_name), member.text(tables.xref.source_key));
      if (!given.contains(name)) members.add(name_key(name.first, name.second), bytes_of(id));
    });
    if (!has_room_for(numbers_.size() + members.size())) return false;
  }

  pg::Arena memory;
  for (Sorter::Reader reader = members.read(); reader.next(); memory.reset()) {
    const pg::AllocateIn scope(memory);
    const size_t end = reader.key().find('\0');
    const pg::StoredRow* record =
        records_.keyed(pg::make_text(reader.key().substr(0, end)), pg::make_text(reader.key().substr(end + 1)));
    if (record != nullptr && !is_gathered(layout().number_of(*record)))
      add(layout().number_of(remember(*record)), load<GlobalId>(reader.payload()), true);
    if (!has_room_for(numbers_.size())) return false;
  }
  return true;
}

void Scope::add_node(std::string_view source, bool is_active) {
  if (sources_.empty() || sources_.back().second != source) sources_.emplace_back(size_, source);
  active_.push_back(is_active);
  ++size_;
}

void Scope::seal(NodeVisitor visit) {
  struct Gathered {
    GlobalId id;
    RecordNo number;
    bool is_in_xref;
    bool is_active;
  };
  {
    Sorter by_name(view_.workspace);
    for_each_place(static_cast<Node>(numbers_.size()), [&](Node place, pg::RowView record) {
      by_name.add(name_key(layout().source_of(record), layout().key_of(record)),
                  bytes_of(Gathered{ids_[place], numbers_[place], in_xref_[place], layout().is_active(record)}));
    });
    numbers_.clear();
    ids_.clear();
    in_xref_.clear();
    for (Sorter::Reader reader = by_name.read(); reader.next();) {
      const auto record = load<Gathered>(reader.payload());
      add(record.number, record.id, record.is_in_xref);
      add_node(reader.key().substr(0, reader.key().find('\0')), record.is_active);
    }
  }
  for_each_record(visit);
}

void Scope::seal_with_everything(NodeVisitor visit) {
  is_everything_ = true;
  forget_rows();
  memory_.reset();
  few_places_.clear();
  places_.clear();
  numbers_.clear();
  ids_.clear();
  in_xref_.clear();
  const auto room = static_cast<size_t>(records_.last_number()) + 1;
  numbers_.reserve(room);
  ids_.reserve(room);

  // Both indexes give the order of the nodes, so they are walked side by side.
  const pg::StoredRow* member = xref_.first(tables.xref.by_key, {});
  records_.find(tables.records.by_key, {}, [&](const pg::StoredRow& record) {
    view_.progress.count();
    std::optional<GlobalId> id;
    for (; member != nullptr; member = xref_.next(tables.xref.by_key)) {
      const auto order = std::pair(member->text(tables.xref.source_name), member->text(tables.xref.source_key)) <=>
                         std::pair(layout().source_of(record), layout().key_of(record));
      if (order > 0) break;
      if (order == 0) id = member->integer(tables.xref.global_id);
    }
    add(layout().number_of(record), id.value_or(no_id), id.has_value());
    add_node(layout().source_of(record), layout().is_active(record));
    visit(size() - 1, record);
  });
}

Node Scope::node_of(RecordNo number) const {
  const Node place = place_of(number);
  return place < size_ ? place : no_node;
}

const std::string& Scope::source(Node node) const {
  return std::prev(std::ranges::upper_bound(sources_, node, {}, &std::pair<Node, std::string>::first))->second;
}

void Scope::for_each_place(Node count, NodeVisitor visit) {
  if (is_everything_) {
    return records_.scan([&](const pg::StoredRow& record) {
      if (const Node node = node_of(layout().number_of(record)); node != no_node) visit(node, record);
    });
  }
  for (Node place = 0; place < count; ++place) {
    check_interrupts();
    const pg::AllocateIn row(row_memory_);
    visit(place, record(place));
    row_memory_.reset();
  }
}

void Scope::for_each_record(NodeVisitor visit) { for_each_place(size_, visit); }

void Scope::for_each_member(FunctionRef<void(GlobalId, pg::RowView)> visit) {
  for_each_place(static_cast<Node>(numbers_.size()), [&](Node place, pg::RowView record) {
    if (ids_[place] > no_id) visit(ids_[place], record);
  });
}

void Scope::for_each_row_of(TableView& table, size_t index, FunctionRef<void(Node, const pg::StoredRow&)> visit) {
  if (table.is_unfilled()) return;
  if (is_everything_) {
    const size_t column = table.index_columns(index).front();
    table.scan([&](const pg::StoredRow& row) {
      if (const Node node = node_of(static_cast<RecordNo>(row.integer(column))); node != no_node) visit(node, row);
    });
    return;
  }
  for (Node node = 0; node < size(); ++node) {
    table.find(index, {Int32GetDatum(numbers_[node])}, [&](const pg::StoredRow& row) { visit(node, row); });
  }
}

}  // namespace er::store

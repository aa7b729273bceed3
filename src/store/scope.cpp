#include "store/scope.h"

#include <bit>

#include "base/interrupt.h"
#include "base/vectors.h"

namespace er::store {
namespace {

GlobalId id_in(const pg::StoredRow* xref_row) {
  if (xref_row == nullptr) return no_id;
  return (*xref_row)[Xref::id] ? xref_row->integer(Xref::id) : waiting_id;
}

}  // namespace

Scope::Scope(Batch& batch) : batch_(batch), records_(batch, batch.entity.main_dataset()), xref_(batch) {}

bool Scope::is_too_much(size_t record_count) const {
  constexpr size_t probes_per_scanned_row = 5;
  return record_count * probes_per_scanned_row > static_cast<size_t>(records_.last_number()) ||
         known_bytes_ > batch_.workspace.memory_limit / 2;
}

Scope::Known& Scope::remember(pg::RowView record) {
  Known*& known = known_by_number_[layout().number_of(record)];
  if (known != nullptr) return *known;

  packed_.clear();
  pg::pack(records_.stored_columns(), record, packed_);
  known = &known_.emplace_back(Known{.row = pg::unpack_copy(records_.stored_columns(), packed_, memory_.context())});
  known_bytes_ += std::bit_ceil(packed_.size() + (sizeof(Datum) + 1) * records_.stored_columns().size()) +
                  3 * sizeof(Known);  // as the server rounds it, and the maps
  return *known;
}

Scope::Known* Scope::fetch(RecordNo number) {
  if (const auto found = known_by_number_.find(number); found != known_by_number_.end()) return found->second;
  const pg::StoredRow* record = records_.numbered(number);
  return record == nullptr ? nullptr : &remember(*record);
}

const pg::RowView* Scope::peek(RecordNo number) {
  const Known* known = fetch(number);
  return known == nullptr ? nullptr : &known->row;
}

bool Scope::is_gathered(RecordNo number) const {
  const auto found = known_by_number_.find(number);
  return found != known_by_number_.end() && found->second->is_gathered;
}

void Scope::gather(Known& known, GlobalId id) {
  if (std::exchange(known.is_gathered, true)) return;
  known.id = id;
  gathered_.push_back(&known);
}

void Scope::gather(RecordNo number) {
  if (!is_gathered(number)) gather_within({}, {&number, 1}, [](size_t) { return true; });
}

void Scope::gather_entity(GlobalId id) {
  gather_within({id}, {}, [](size_t) { return true; });
}

bool Scope::gather_entities(std::span<const GlobalId> ids, std::span<const RecordNo> records) {
  return !is_too_much(ids.size() + records.size()) &&
         gather_within({ids.begin(), ids.end()}, records, [&](size_t count) { return !is_too_much(count); });
}

// Each index is probed in its own order, so that most probes find their page in the processor's cache.
bool Scope::gather_within(std::vector<GlobalId> ids, std::span<const RecordNo> records,
                          FunctionRef<bool(size_t)> has_room_for) {
  if (is_everything_) return true;
  using Name = std::pair<std::string_view, std::string_view>;
  boost::unordered_flat_set<Name> given;
  for (const RecordNo number : records) {
    Known* known = fetch(number);
    if (known == nullptr || known->is_gathered) continue;
    gather(*known, id_in(xref_.first(Xref::by_key, {known->row[layout().source], known->row[layout().key]})));
    given.emplace(layout().source_of(known->row), layout().key_of(known->row));
    if (known->id > no_id) ids.push_back(known->id);
    if (!has_room_for(gathered_count())) return false;
  }

  sort_and_drop_repeats(ids);
  std::vector<std::tuple<std::string, std::string, GlobalId>> members;
  for (const GlobalId id : ids) {
    if (!gathered_ids_.insert(id).second) continue;
    xref_.find(Xref::by_id, {Int64GetDatum(id)}, [&](const pg::StoredRow& member) {
      const Name name(member.text(Xref::source), member.text(Xref::key));
      if (!given.contains(name)) members.emplace_back(name.first, name.second, id);
    });
    if (!has_room_for(gathered_count() + members.size())) return false;
  }

  std::ranges::sort(members);
  pg::Arena memory;
  for (const auto& [source, key, id] : members) {
    const pg::AllocateIn scope(memory);
    const pg::StoredRow* record = records_.first(Records::by_key, {pg::make_text(source), pg::make_text(key)});
    if (record != nullptr) gather(remember(*record), id);
    if (!has_room_for(gathered_count())) return false;
    memory.reset();
  }
  return true;
}

const pg::RowView* Scope::next_gathered() {
  check_interrupts();
  return visited_count_ < gathered_.size() ? &gathered_[visited_count_++]->row : nullptr;
}

void Scope::add_node(pg::RowView record, GlobalId id) {
  if (const std::string_view source = layout().source_of(record);
      sources_.empty() || sources_.back().second != source) {
    sources_.emplace_back(size(), source);
  }
  numbers_.push_back(layout().number_of(record));
  ids_.push_back(id);
  active_.push_back(layout().is_active(record));
}

void Scope::seal(NodeVisitor visit) {
  std::ranges::sort(gathered_, {}, [&](const Known* known) {
    return std::pair(layout().source_of(known->row), layout().key_of(known->row));
  });
  for (Known* known : gathered_) {
    known->node = size();
    add_node(known->row, known->id);
  }
  for_each_record(visit);
}

void Scope::seal_with_everything(NodeVisitor visit) {
  is_everything_ = true;
  gathered_ = {};
  known_by_number_ = {};
  known_.clear();
  memory_.reset();
  const auto room = static_cast<size_t>(records_.last_number()) + 1;
  node_by_number_.assign(room, no_node);
  numbers_.reserve(room);
  ids_.reserve(room);

  // Both indexes give the order of the nodes, so they are walked side by side.
  const pg::StoredRow* member = xref_.first(Xref::by_key, {});
  records_.find(Records::by_key, {}, [&](const pg::StoredRow& record) {
    batch_.progress.count();
    GlobalId id = no_id;
    for (; member != nullptr; member = xref_.next(Xref::by_key)) {
      const auto order = std::pair(member->text(Xref::source), member->text(Xref::key)) <=>
                         std::pair(layout().source_of(record), layout().key_of(record));
      if (order > 0) break;
      if (order == 0) id = id_in(member);
    }
    node_by_number_.at(layout().number_of(record)) = size();
    add_node(record, id);
    visit(size() - 1, record);
  });
}

Node Scope::node_of(RecordNo number) const {
  if (is_everything_) return static_cast<size_t>(number) < node_by_number_.size() ? node_by_number_[number] : no_node;
  const auto found = known_by_number_.find(number);
  return found == known_by_number_.end() ? no_node : found->second->node;
}

const std::string& Scope::source(Node node) const {
  return std::prev(std::ranges::upper_bound(sources_, node, {}, &std::pair<Node, std::string>::first))->second;
}

GlobalId Scope::id_of(RecordNo number) const {
  if (is_everything_) return node_of(number) == no_node ? no_id : ids_[node_of(number)];
  return is_gathered(number) ? known_by_number_.at(number)->id : no_id;
}

void Scope::set_ids(std::vector<GlobalId> ids) {
  ids_ = std::move(ids);
  for (Node node = 0; !is_everything_ && node < size(); ++node) {
    gathered_[node]->id = ids_[node];
    gathered_ids_.insert(ids_[node]);
  }
}

pg::RowView Scope::record(Node node) {
  if (!is_everything_) return gathered_[node]->row;
  const pg::StoredRow* record = records_.numbered(numbers_[node]);
  if (record == nullptr) throw Error(sqlstate::data_corrupted, "an index of er_records misses a row", "REINDEX it.");
  return *record;
}

pg::RowView Scope::copy_of_record(Node node) {
  packed_.clear();
  pg::pack(records_.stored_columns(), record(node), packed_);
  return pg::unpack_copy(records_.stored_columns(), packed_, CurrentMemoryContext);
}

void Scope::for_each_record(NodeVisitor visit) {
  if (is_everything_) {
    records_.scan([&](const pg::StoredRow& record) {
      if (const Node node = node_of(layout().number_of(record)); node != no_node) visit(node, record);
    });
    return;
  }
  for (const Known* known : gathered_) {
    check_interrupts();
    const pg::AllocateIn row(row_memory_);
    visit(known->node, known->row);
    row_memory_.reset();
  }
}

void Scope::for_each_member(FunctionRef<void(GlobalId, pg::RowView)> visit) {
  size_t position = 0;
  for_each_record([&](Node node, pg::RowView record) {
    const GlobalId id = is_everything_ ? ids_[node] : gathered_[position++]->id;
    if (id > no_id) visit(id, record);
  });
}

void Scope::for_each_row_of(VersionedTable& table, size_t index, FunctionRef<void(Node, const pg::StoredRow&)> visit) {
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

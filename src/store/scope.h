#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <optional>
#include <string>
#include <vector>

#include "base/links.h"
#include "store/records.h"

namespace er::store {

// The records that a batch evaluates, with their IDs: either some, gathered through indexes, or all, streamed from the
// table. A record comes with all the others of its cluster. Gathered rows are kept in memory as far as there is room.
class Scope {
 public:
  using NodeVisitor = FunctionRef<void(Node, pg::RowView)>;

  explicit Scope(const View& view);
  ~Scope() { forget_rows(); }

  Records& records() { return records_; }
  TableView& xref() { return xref_; }
  const RecordLayout& layout() const { return records_.layout(); }
  bool is_everything() const { return is_everything_; }

  // Whether reading everything is cheaper than gathering that many, or memory is short.
  bool is_too_much(size_t record_count) const;

  // In the order of gathering, and after sealing in that of the nodes.
  const std::vector<RecordNo>& gathered() const { return numbers_; }

  // A record, without gathering it; nothing if there is none. It is valid until the scope reads another.
  std::optional<pg::RowView> peek(RecordNo number);
  pg::RowView existing_record(RecordNo number);

  // A record that stays valid as long as the current memory.
  pg::RowView lasting_record(RecordNo number);

  bool is_gathered(RecordNo number) const { return place_of(number) != no_node; }
  void gather(RecordNo number);
  // The record that a row of the table names in that column. Fails if there is no such record.
  void gather_named(const catalog::TableFormat& table, pg::RowView row, size_t column);
  void gather_cluster(GlobalId id);

  // These clusters, and those of these records. Gives up if that is too much, after which it can only take everything.
  bool gather_clusters(std::span<const GlobalId> ids, std::span<const RecordNo> records);

  // These end the gathering, and visit the nodes in order as they number them.
  void seal(NodeVisitor visit);
  void seal_with_everything(NodeVisitor visit);

  Node size() const { return size_; }
  RecordNo number(Node node) const { return numbers_[node]; }
  Node node_of(RecordNo number) const;  // no_node if it is outside
  const std::string& source(Node node) const;
  bool is_active(Node node) const { return active_[node]; }

  // no_id for a record that is not in xref, or waits there for a steward to give it one.
  const std::vector<GlobalId>& ids() const { return ids_; }
  GlobalId id_of(RecordNo number) const { return is_gathered(number) ? ids_[place_of(number)] : no_id; }
  void set_ids(std::vector<GlobalId> ids) { ids_ = std::move(ids); }

  // Whether xref listed the record when it was gathered.
  bool is_in_xref(Node node) const { return in_xref_[node]; }
  bool was_in_xref(RecordNo number) const { return is_gathered(number) && in_xref_[place_of(number)]; }

  // Valid until the scope reads another.
  pg::RowView record(Node node) { return existing_record(numbers_[node]); }

  // In any order. What a visit allocates in the server is freed after it.
  void for_each_record(NodeVisitor visit);

  // The same for the records that have an ID, with clusters that were gathered after sealing.
  void for_each_member(FunctionRef<void(GlobalId, pg::RowView)> visit);

  // Visits the rows of a table that belong to the nodes, through an index that begins with a record's number.
  void for_each_row_of(TableView& table, size_t index, FunctionRef<void(Node, const pg::StoredRow&)> visit);

 private:
  // A record's place is its position among the gathered ones. Sealing makes that its node.
  Node place_of(RecordNo number) const;
  void set_place(RecordNo number, Node place);
  void add(RecordNo number, GlobalId id, bool is_in_xref);
  pg::RowView remember(pg::RowView record);
  bool is_memory_short() const { return row_bytes_ > view_.workspace.memory_limit / 2; }
  void forget_rows();
  bool gather_within(std::vector<GlobalId> ids, std::span<const RecordNo> records,
                     FunctionRef<bool(size_t)> has_room_for);
  void add_node(std::string_view source, bool is_active);
  void for_each_place(Node count, NodeVisitor visit);

  const View& view_;
  Records records_;
  TableView xref_;
  pg::Arena memory_;
  pg::Arena row_memory_;
  bool is_everything_ = false;

  boost::unordered_flat_map<RecordNo, pg::RowView> rows_;
  size_t row_bytes_ = 0;
  std::string packed_;

  std::vector<RecordNo> numbers_;
  std::vector<GlobalId> ids_;
  std::vector<bool> in_xref_;
  boost::unordered_flat_map<RecordNo, Node> few_places_;
  std::vector<Node> places_;  // by record number, once that takes less room than the map

  Node size_ = 0;
  std::vector<bool> active_;
  std::vector<std::pair<Node, std::string>> sources_;  // each with its first node
};

}  // namespace er::store

#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <boost/unordered/unordered_flat_set.hpp>
#include <deque>
#include <string>
#include <vector>

#include "base/links.h"
#include "store/records.h"

namespace er::store {

// The ID of a record that is in xref, but waits for a steward to give it one.
inline constexpr GlobalId waiting_id = -1;

// The records that a batch evaluates, with their IDs: either some, gathered through indexes and held in memory, or
// all, streamed from the table. A record comes with all the others of its entity.
class Scope {
 public:
  using NodeVisitor = FunctionRef<void(Node, pg::RowView)>;

  explicit Scope(Batch& batch);

  Records& records() { return records_; }
  Xref& xref() { return xref_; }
  const RecordLayout& layout() const { return records_.layout(); }
  bool is_everything() const { return is_everything_; }

  // Whether reading everything is cheaper than gathering that many, or memory is short.
  bool is_too_much(size_t record_count) const;
  size_t gathered_count() const { return gathered_.size(); }

  // A record, without gathering it. It stays valid. Null if there is none.
  const pg::RowView* peek(RecordNo number);

  bool is_gathered(RecordNo number) const;
  void gather(RecordNo number);
  void gather_entity(GlobalId id);

  // These entities, and those of these records. Gives up if that is too much, after which it can only take everything.
  bool gather_entities(std::span<const GlobalId> ids, std::span<const RecordNo> records);

  // Each gathered record once, those gathered meanwhile too; then null.
  const pg::RowView* next_gathered();

  // These end the gathering, and visit the nodes in order as they number them.
  void seal(NodeVisitor visit);
  void seal_with_everything(NodeVisitor visit);

  Node size() const { return static_cast<Node>(numbers_.size()); }
  RecordNo number(Node node) const { return numbers_[node]; }
  Node node_of(RecordNo number) const;  // no_node if it is outside
  const std::string& source(Node node) const;
  bool is_active(Node node) const { return active_[node]; }

  // no_id for a record that is not in xref.
  const std::vector<GlobalId>& ids() const { return ids_; }
  GlobalId id_of(RecordNo number) const;
  void set_ids(std::vector<GlobalId> ids);

  // Valid until the next call.
  pg::RowView record(Node node);
  pg::RowView copy_of_record(Node node);  // in the current memory

  // In any order. What a visit allocates in the server is freed after it.
  void for_each_record(NodeVisitor visit);

  // The same for the records that have an ID, with entities that were gathered after sealing.
  void for_each_member(FunctionRef<void(GlobalId, pg::RowView)> visit);

  // Visits the rows of a table that belong to the nodes, through an index that begins with a record's number.
  void for_each_row_of(VersionedTable& table, size_t index, FunctionRef<void(Node, const pg::StoredRow&)> visit);

 private:
  struct Known {
    pg::RowView row;
    GlobalId id = no_id;
    Node node = no_node;
    bool is_gathered = false;
  };

  Known* fetch(RecordNo number);
  Known& remember(pg::RowView record);
  void gather(Known& known, GlobalId id);
  bool gather_within(std::vector<GlobalId> ids, std::span<const RecordNo> records,
                     FunctionRef<bool(size_t)> has_room_for);
  void add_node(pg::RowView record, GlobalId id);

  Batch& batch_;
  Records records_;
  Xref xref_;
  pg::Arena memory_;
  pg::Arena row_memory_;
  bool is_everything_ = false;

  std::deque<Known> known_;
  size_t known_bytes_ = 0;
  std::string packed_;
  boost::unordered_flat_map<RecordNo, Known*> known_by_number_;
  boost::unordered_flat_set<GlobalId> gathered_ids_;
  std::vector<Known*> gathered_;
  size_t visited_count_ = 0;

  std::vector<RecordNo> numbers_;
  std::vector<GlobalId> ids_;
  std::vector<bool> active_;
  std::vector<Node> node_by_number_;                   // for everything
  std::vector<std::pair<Node, std::string>> sources_;  // each with its first node
};

}  // namespace er::store

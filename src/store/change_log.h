// What the `changes` view shows: for each published table, the IDs whose rows a batch changed.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "store/id_notes.h"
#include "store/table_view.h"

namespace er::store {

// Filled by the table's writes. Records that wait for an ID count under no_id.
class TouchedIds {
 public:
  void gained(GlobalId id) {
    notes_.add_bits(id, touched);
    is_emptied_ = false;
  }

  void lost_all() { is_emptied_ = true; }

  // `was_published` is false for a row that this same batch wrote.
  void lost(GlobalId id, bool was_published) {
    notes_.add_bits(id, was_published ? touched | had_rows : touched);
    has_rewritten_ = has_rewritten_ || !was_published;
  }

  void moved(GlobalId from, GlobalId to, bool was_published) {
    lost(from, was_published);
    if (from == to) return;
    gained(to);
    if (from != no_id && to != no_id && (moves_.empty() || moves_.back() != Move(from, to)))
      moves_.emplace_back(from, to);
  }

 private:
  friend class ChangeLog;
  using Move = std::pair<GlobalId, GlobalId>;
  static constexpr unsigned touched = 1;
  static constexpr unsigned had_rows = 2;

  const catalog::TableFormat* format_ = nullptr;
  const catalog::Dataset* dataset_ = nullptr;
  IdNotes notes_;
  std::vector<Move> moves_;
  bool has_rewritten_ = false;
  bool is_emptied_ = false;
};

class ChangeLog {
 public:
  TouchedIds& touched(const TableView& table);

  // Says which action is behind the changes of an ID. Only the first call for an ID counts.
  void note_action(GlobalId id, std::string_view action);

  // For golden rows that are published in a later batch than the merge that decided them.
  void carry_over_since(int64_t batch_id) { carried_since_ = batch_id; }

  // Must follow the last edit of the published tables.
  void write(const View& view);

 private:
  class Packer;

  std::map<std::string, TouchedIds> touched_;
  std::vector<std::string> action_names_{""};
  IdNotes actions_;
  int64_t carried_since_ = 0;
};

}  // namespace er::store

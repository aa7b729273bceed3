// What the `changes` view shows: for each published table, the IDs whose rows a batch changed.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "base/links.h"

namespace er::store {

class Batch;

// Filled by the table's writes. Records that wait for an ID count under no_id.
class TouchedIds {
 public:
  void gained(GlobalId id) { note(id, false); }

  // `was_published` is false for a row that this same batch wrote.
  void lost(GlobalId id, bool was_published) {
    note(id, was_published);
    has_rewritten_ = has_rewritten_ || !was_published;
  }

  void moved(GlobalId from, GlobalId to, bool was_published) {
    lost(from, was_published);
    if (from == to) return;
    gained(to);
    if (from != no_id && to != no_id) moves_.emplace_back(from, to);
  }

 private:
  friend class ChangeLog;

  void note(GlobalId id, bool had_rows) {
    const int64_t mark = id * 2 + (had_rows ? 1 : 0);
    if (marks_.empty() || marks_.back() != mark) marks_.push_back(mark);
  }

  std::vector<int64_t> marks_;
  std::vector<std::pair<GlobalId, GlobalId>> moves_;
  bool has_rewritten_ = false;
};

class ChangeLog {
 public:
  TouchedIds& touched(const std::string& table) { return touched_[table]; }

  // Says which of section 6's actions is behind the changes of an ID, or of all from `first` to `last`.
  // `action` must be a constant. The first word on an ID stands.
  void explain(GlobalId id, const char* action) { explain(id, id, action); }
  void explain(GlobalId first, GlobalId last, const char* action);

  // For golden rows that are published in a later batch than the merge that decided them.
  void carry_over_since(int64_t batch_id) { carried_since_ = batch_id; }

  // Must follow the last sync of the published tables.
  void write(Batch& batch);

 private:
  struct Explanation {
    GlobalId first;
    GlobalId last;
    const char* action;
  };
  class Writer;

  std::map<std::string, TouchedIds> touched_;
  std::vector<Explanation> explanations_;
  int64_t carried_since_ = 0;
};

}  // namespace er::store

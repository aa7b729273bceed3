#pragma once

#include <set>

#include "store/change_log.h"
#include "store/output.h"

namespace er::store {

// Stores the edits of a batch in the versioned tables. It marks each row with the batch, and keeps what the row
// replaces in the table's history, from which as-of reads and rollback work. An insert leaves just its key there,
// except in the batch that first fills the table; that batch also builds the indexes, once the rows are in.
class Writer final : public Output {
 public:
  explicit Writer(const View& view) : view_(view) {}

  std::unique_ptr<EditSink> open(TableView& table) override;
  std::unique_ptr<pg::TableWriter> open_cache(const pg::Table& cache) override { return pg::TableWriter::open(cache); }
  int64_t draw_numbers(const TableView& table, int64_t count) override;
  int16_t number_origin(const std::string& dataset, const std::string& attribute, const std::string& rule) override;
  void note_action(GlobalId id, std::string_view action) override { changes.note_action(id, action); }

  // Does now what the first edit would do, so that several sessions can write to the table at once.
  void count_as_filled(const TableView& table);

  ChangeLog changes;
  bool has_changed_data = false;  // bookkeeping does not count

 private:
  class Sink;

  int64_t draw_from_sequence(const TableView& table, int64_t count);
  void build_indexes(const TableView& table);
  void save_state(const TableView& table);

  const View& view_;
  std::set<const catalog::TableFormat*> checked_sequences_;
  std::set<const View::TableState*> unsaved_states_;
};

}  // namespace er::store

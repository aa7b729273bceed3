#pragma once

#include <memory>
#include <string>

#include "pg/table_writer.h"
#include "store/table_view.h"

namespace er::store {

// Takes the edits of one versioned table, each of which changes something.
class EditSink {
 public:
  virtual ~EditSink() = default;
  virtual void insert(pg::RowView row) = 0;
  virtual void update(const pg::StoredRow& stored, pg::RowView row) = 0;
  virtual void remove(const pg::StoredRow& stored) = 0;
  virtual void finish(bool has_removed_all) = 0;
};

// Takes the results of a step as they come, where they are too many to return. The caller of the step decides what
// becomes of them: a batch passes its Writer, and er.verify one that lists them.
class Output {
 public:
  virtual ~Output() = default;

  virtual std::unique_ptr<EditSink> open(TableView& table) = 0;
  virtual std::unique_ptr<pg::TableWriter> open_cache(const pg::Table& cache) = 0;

  // The first of `count` consecutive numbers for new rows of the table: record numbers, global IDs and the like.
  virtual int64_t draw_numbers(const TableView& table, int64_t count) = 0;

  // The number by which the lineage names a rule for an attribute, for a pair that has none yet.
  virtual int16_t number_origin(const std::string& dataset, const std::string& attribute, const std::string& rule) = 0;

  // Says which action is behind the changes of an ID. Only the first call for an ID counts.
  virtual void note_action(GlobalId id, std::string_view action) = 0;
};

}  // namespace er::store

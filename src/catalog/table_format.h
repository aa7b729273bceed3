// The terms in which format.h describes an entity's tables.
#pragma once

#include <string>
#include <vector>

#include "pg/table.h"

namespace er::catalog {

using RecordNo = int32_t;  // dense, from 1, within a dataset; never used twice
inline constexpr RecordNo most_records = (1 << 30) - 1;

// What a table is for. That decides whether its versions are kept, and whether a rebuild can mend it.
enum class Role {

  configuration,  // written by er.add_source and its kin
  log,            // no rollback touches it
  cache,          // made again when it is lost
  // The rest are versioned.
  original,     // known from nowhere else
  derived,      // a rebuild makes it again
  published,    // derived, read by users, and followed by the change feed
  bookkeeping,  // derived, and writing it does not count as a change
};

// How er.erase finds a person's rows in a table, and in its history.
enum class Erasure {
  impersonal,     // it holds nothing of theirs
  by_record,      // by its columns of type `record`
  by_membership,  // by `global_id`, for the time in which the person was a member
  by_listed_key,  // by the key of the source row that it lists
  by_own_rule,    // erase.sql names the table
};

// A column's SQL type, and the values that make sense in it.
enum class Type {
  text,
  c_text,  // a text that sorts bytewise
  texts,
  flag,
  tiny,     // smallint from 0
  integer,  // of any sign
  count,    // integer from 0
  number,   // bigint from 0
  bigint,
  record,  // a record's number
  id,      // a global ID
  tinies,
  counts,
  numbers,
  real,
  score,   // a real that is a number
  amount,  // a real from 0, and finite
  share,   // from 0 to 1
  numeric,
  time,
  interval,
  json,
  state,  // a record's: see RecordState
  bytes,
  hash,   // 16 bytes
  chunk,  // a checksum, and bytes that fill most of a page
};

class TableFormat : boost::noncopyable {
 public:
  struct Column {
    std::string name;
    Type type;
    bool is_required;
    std::vector<std::string> choices = {};  // the texts that it may hold, if not all
  };
  struct Index {
    std::vector<size_t> columns;
    bool is_unique = false;
    bool is_for_children = false;  // only a child dataset's table has it
  };
  struct Traits {
    bool per_dataset = false;            // each dataset has one, with the dataset's name after this name
    bool has_wide_rows = false;          // they fill most of a page, and are not worth compressing
    const char* sequence = nullptr;      // that the numbered column draws on
    bool has_history_by_number = false;  // its history has an index on that column
    const char* comment = nullptr;
  };

  // It adds itself to `all`.
  TableFormat(std::vector<const TableFormat*>& all, std::string stem, Role role, Erasure erasure, Traits traits);

  std::string name(std::string_view dataset = {}) const;
  std::string history_name(std::string_view dataset = {}) const;
  bool is_versioned() const { return role >= Role::original; }
  bool is_rebuilt() const { return role == Role::cache || role > Role::original; }
  // The first index is the key by which versions are kept. A cluster may have many rows in a child dataset.
  std::vector<Index> indexes_of(std::string_view dataset) const;
  // The described columns. A row has its dataset's attributes before them, if the table has attributes.
  pg::Fields fields() const;
  // For rows of these columns, among which it finds its own by name.
  pg::RowCheck check_for(const pg::Fields& row) const;
  // The columns as CREATE TABLE takes them.
  std::string column_definitions(const std::string& attribute_definitions) const;

  const std::string stem;
  const Role role;
  const Erasure erasure;
  const Traits traits;
  std::vector<Column> columns;
  std::vector<Index> indexes;
  std::optional<size_t> numbered_column;
  std::optional<size_t> attributes_before;  // the column before which the attributes are stored

 protected:
  // Each of these returns the position of what it adds.
  size_t column(std::string name, Type type) { return add({std::move(name), type, true}); }
  size_t optional(std::string name, Type type) { return add({std::move(name), type, false}); }
  size_t one_of(std::string name, std::vector<std::string> choices, bool is_required = true);
  size_t numbered(size_t column) { return numbered_column.emplace(column); }
  size_t attributes() { return attributes_before.emplace(columns.size()); }
  size_t key(std::vector<size_t> columns) { return add({.columns = std::move(columns), .is_unique = true}); }
  size_t index(std::vector<size_t> columns) { return add({.columns = std::move(columns)}); }
  size_t child_index(std::vector<size_t> columns);

 private:
  size_t add(Column column);
  size_t add(Index index);
};

// The value for a column of type `chunk`, in the current memory; and the bytes that it was made of.
Datum make_chunk(std::string_view bytes);
inline std::string_view bytes_in_chunk(std::string_view chunk) { return chunk.substr(sizeof(uint64_t)); }

// The error for stored values that make no sense, or contradict each other.
Error damage(const std::string& problem);

}  // namespace er::catalog

// Making the tables and indexes that format.h describes.
#pragma once

#include <string>
#include <vector>

#include "catalog/format.h"

namespace er::catalog {

// Makes the tables that the schema lacks: a dataset's, or without one, those that are for the whole entity.
void create_tables(const std::string& schema, const std::optional<std::string>& dataset,
                   const std::string& attribute_definitions);

struct MissingIndex {
  std::string table;
  std::string columns;
  std::string statement;  // that makes it
};

// The indexes that a table and its history should have, and lack. Most of a versioned table's are due only once it
// `is_filled`, as building them after the first rows are in is much the quicker.
std::vector<MissingIndex> missing_indexes(const std::string& schema, const TableFormat& format,
                                          const std::string& dataset, bool is_filled);

}  // namespace er::catalog

#pragma once

#include <string>
#include <vector>

#include "pg/value.h"

namespace er::steward {

struct NamedRecord {
  std::string source;
  std::string key;
};

// Reads an array of (source, key) rows, whose fields may be of any type. Fails if it is empty.
std::vector<NamedRecord> named_records(Datum rows);

}  // namespace er::steward

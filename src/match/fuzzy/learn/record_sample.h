#pragma once

#include <span>
#include <string>
#include <vector>

#include "match/fuzzy/record_spool.h"

namespace er::fuzzy {

// Copies of records, in the order of their content.
class RecordSample {
 public:
  RecordSample(RecordSpool& spool, size_t threads, FunctionRef<bool(const Record&)> wanted);

  std::span<Record* const> records() const { return records_; }
  const Record& find(uint64_t content) const;

 private:
  std::vector<Unshared<std::string>> bytes_;
  std::vector<Record*> records_;
  std::vector<uint64_t> contents_;
};

}  // namespace er::fuzzy

#include "match/fuzzy/learn/record_sample.h"

#include <algorithm>

namespace er::fuzzy {

RecordSample::RecordSample(RecordSpool& spool, size_t threads, FunctionRef<bool(const Record&)> wanted)
    : bytes_(threads) {
  spool.scan([&](std::string_view chunk, size_t worker) {
    each_record(chunk, [&](const Record& record) {
      if (wanted(record)) bytes_[worker] += record.bytes();
    });
  });
  std::vector<std::pair<uint64_t, Record*>> sorted;
  for (std::string& bytes : bytes_) {
    each_record(bytes, [&](Record& record) { sorted.emplace_back(record.content(), &record); });
  }
  std::ranges::sort(sorted);
  for (const auto& [content, record] : sorted) {
    contents_.push_back(content);
    records_.push_back(record);
  }
}

const Record& RecordSample::find(uint64_t content) const {
  return *records_[std::ranges::lower_bound(contents_, content) - contents_.begin()];
}

}  // namespace er::fuzzy

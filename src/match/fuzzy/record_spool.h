#pragma once

#include <boost/core/noncopyable.hpp>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/blocks.h"
#include "base/parallel.h"
#include "base/workspace.h"
#include "match/fuzzy/compare/record.h"

namespace er::fuzzy {

// Records in no particular order, in memory that spills. They are prepared on other threads while more are added.
class RecordSpool : boost::noncopyable {
 public:
  RecordSpool(Workspace& workspace, const RuleFields& fields) : workspace_(workspace), fields_(fields) {}
  ~RecordSpool() { free_memory(); }

  // Takes a UTF-8 text for each field, empty where it is NULL.
  void add(uint32_t id, std::span<const std::string_view> values);

  // Takes records that are prepared already. `wanted` runs on the main thread.
  void add_from(RecordSpool& other, FunctionRef<bool(const Record&)> wanted);

  Workspace& workspace() { return workspace_; }
  size_t size() const { return size_; }

  // These end the adding, and visit on several threads. `scan` visits a chunk of records at a time, and calls
  // `between` on the main thread after every few.
  void scan(
      FunctionRef<void(std::string_view chunk, size_t worker)> visit, FunctionRef<void()> between = [] {});
  void update(FunctionRef<void(Record&)> change);

  uint64_t bytes() {
    flush();
    return bytes_;
  }

  // Whether nothing has spilled, so that pointers to the records stay valid after a scan.
  bool in_memory() {
    flush();
    return !file_;
  }

 private:
  using Chunks = std::span<const std::span<char>>;
  void prepare(std::string& chunk) const;

  void start_preparing();
  void finish_preparing();
  void flush();
  void free_memory();
  void keep(std::string_view chunk);
  void spill(std::string_view chunk);
  void read_back(SpillFile& file, FunctionRef<void(Chunks)> visit) const;

  Workspace& workspace_;
  const RuleFields& fields_;
  size_t size_ = 0;
  uint64_t bytes_ = 0;
  std::vector<Block> blocks_;  // small ones come first, for a small batch
  std::vector<Block> pages_;
  std::span<char> room_;  // in the last block
  std::vector<std::span<char>> chunks_;
  size_t memory_used_ = 0;
  std::unique_ptr<SpillFile> file_;
  std::vector<size_t> spilled_sizes_;
  std::vector<std::string> arriving_;   // chunks of values as they came
  std::vector<std::string> preparing_;  // the same, turning into chunks of records
  std::function<void(size_t, size_t)> preparer_ = [this](size_t chunk, size_t) { prepare(preparing_[chunk]); };
  std::optional<Tasks> tasks_;
};

}  // namespace er::fuzzy

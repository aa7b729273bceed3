#pragma once

#include <optional>
#include <set>
#include <string>

#include "base/load_guard.h"
#include "stage/erased_keys.h"
#include "stage/fingerprint_cache.h"
#include "stage/intake.h"
#include "stage/record_writer.h"

namespace er::stage {

struct LoadOptions {
  const FeedQuery* query = nullptr;  // null to leave the source unread
  store::RowRules* rules = nullptr;  // cleansers and checks
  std::string stamp = {};            // of all that turns a row into a record
  bool rules_changed = false;        // so the stored records go through them again
  bool rebuild = false;              // the same, though nothing is known to have changed
  bool validates = true;
  bool skips_guard = false;
};

// Judges a row that its own checks have passed by the rows that it depends on. `stored` is its record, or null.
using RelationCheck = FunctionRef<void(store::CheckedRow& row, const pg::StoredRow* stored)>;

// Brings one feed's records up to date. Only rows that differ from the last load's get past the first scan.
class Loader {
 public:
  Loader(store::Batch& batch, store::Records& records, const Feed& feed, LoadOptions options, store::Step& step);

  void read();

  // Shows the rows that `write` will take, each with its record or null.
  void preview(FunctionRef<void(const store::CheckedRow&, const pg::StoredRow*)> visit);

  void write(RelationCheck check_relations);

 private:
  void read_source();
  void read_contested_keys();
  void read_stored();
  const pg::StoredRow* choose(Intake::Group group);
  void write_key(Intake::Group group, RelationCheck check_relations);
  void write_keyless(Intake::Group group);
  void count_faults();
  void update_cache(store::RecordNo number, const pg::StoredRow* stored);
  void delete_absent();
  void check_guard();
  bool is_erased(const Arrival& arrival);

  store::Batch& batch_;
  store::Records& records_;
  const store::RecordLayout& layout_;
  const Feed& feed_;
  LoadOptions options_;
  store::Step& step_;
  bool infers_deletes_;
  Intake intake_;
  ErasedKeys erased_;
  Choice choice_;
  std::optional<FingerprintCache> cache_;
  std::optional<RecordWriter> writer_;
  LoadCounts counts_;
  bool has_keyless_ = false;

  // Keys that came both in an unchanged row and in another one. A second scan gets all of their rows.
  std::set<std::string, std::less<>> contested_;
  bool is_second_scan_ = false;
};

// Deletes the records of a feed that is no longer configured.
void retire_feed(store::Batch& batch, store::Records& records, const std::string& source, const store::Dataset& dataset,
                 store::Step& step);

}  // namespace er::stage

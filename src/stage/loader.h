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
  bool retries = false;              // rejects are tried again even if neither the source nor the rules call for it
  bool validates = true;
  bool skips_guard = false;
  bool only_shows = false;  // every row of the source is taken in, for `show` instead of `write`
};

using VersionsVisitor = FunctionRef<void(const store::Versions&)>;

// Brings one feed's records up to date. Only rows that differ from the last load's get past the first scan.
class Loader {
 public:
  Loader(store::Batch& batch, store::Records& records, const Feed& feed, LoadOptions options, store::Step& step);

  void read();

  // Whether the rejects that `write` will keep are all among its rows.
  bool has_all_rejects() const { return infers_deletes_ || retries_; }

  // These add to what `read` has found: a record for today's rules, and a record as if its row had come again.
  void recheck(pg::RowView record);
  void offer_again(pg::RowView record);

  // Shows what `write` will take, and the records that it will delete.
  void preview(VersionsVisitor visit);

  // `check_relations` judges the rows by those that they depend on.
  void write(VersionsVisitor check_relations);

  // Instead of writing: visits the source's rows that count or are rejected, in key order.
  void show(VersionsVisitor check_relations, FunctionRef<void(const Arrival&, const Converter&)> visit);

 private:
  void read_source();
  void read_contested_keys(bool only_unchanged);
  void add_reject(const pg::StoredRow& reject);
  bool is_contested(const pg::StoredRow* stored) const;
  store::Versions versions_of(Intake::Group group, const pg::StoredRow* stored) const;
  void preview_absent(const RowMarks& in_source, VersionsVisitor visit);
  void read_stored();
  const pg::StoredRow* choose(Intake::Group group);
  void write_key(Intake::Group group, VersionsVisitor check_relations);
  void write_keyless(Intake::Group group);
  void count_faults(const pg::StoredRow* stored);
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
  bool retries_;
  Intake intake_;
  ErasedKeys erased_;
  Choice choice_;
  std::optional<FingerprintCache> cache_;
  std::optional<RecordWriter> writer_;
  std::optional<Problems> rejects_;  // while rows are being added
  std::string last_reject_;
  RowMarks rechecked_;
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

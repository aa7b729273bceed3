// Holds the hub to the reference and to its promises after each batch.
#pragma once

#include "model/hub.h"

namespace er::test {

// Throws, which ends the series, since all that follows a difference is noise.
void require(bool holds, const std::string& claim);
void require_equal(const Table& actual, const Table& expected, const std::string& what);

// What each step should leave in the tables that it writes.
Tables staged_tables(const State& state);
Tables merged_tables(const State& state);
Tables published_tables(const State& state, const World& world);
Tables tables_of(const State& state, const World& world);

class Checker {
 public:
  explicit Checker(Hub& hub) : hub_(hub) {}

  // Takes the IDs of new clusters from the hub, and requires that they were never issued before.
  void name_new_ids(State& state);

  // The tables named in `expected` must be so, and the others as they were. Returns them all.
  Tables after_batch(Id batch, Tables expected);

  const Tables& tables() const { return tables_; }
  Table read(const std::string& name);

  // For where the manual leaves them open, as between two steps.
  void read_published(Tables& tables);

  // The next batch may write golden rows that end up as they were.
  void allow_rewrites() { allows_rewrites_ = true; }

  void nothing_changed();
  void run_again_writes_nothing(const std::string& arguments);
  void actions_are_logged(Id batch, const std::map<Id, std::string>& actions);
  void verifies();
  void past_reads_as(Id batch, const Tables& tables, bool only_xref);
  void past_is_refused(Id batch);
  void ids_resolve();
  void consumer_catches_up();

 private:
  void xref_changes_are_logged(Id batch, const std::map<Key, Id>& xref);
  void only_differences_were_written(Id batch, const Table& old_golden);

  Hub& hub_;
  Tables tables_ = tables_of({}, {});
  std::map<Key, Id> xref_;
  std::set<Id> issued_;
  std::map<Id, Group> last_members_;
  std::map<std::string, std::string> row_versions_;
  bool allows_rewrites_ = false;
  Id latest_batch_ = 0;
  Id consumed_batch_ = 0;
};

}  // namespace er::test

// The snapshot under which users' relations are read, by queries and by the functions that rules call.
//
// TRUNCATE, and an ALTER TABLE that rewrites, leave a table that looks empty to older snapshots. So a call locks what
// it will read before it takes its snapshot. Where that is not enough, as under REPEATABLE READ or for a table that
// only a function knows of, the query that meets such a table fails with 40001.
#pragma once

#include <string>
#include <vector>

#include "pg/guard.h"

extern "C" {
#include <utils/snapshot.h>
}

namespace er::pg {

// While it lives, it is the server's active snapshot, and every query is checked for tables newer than its snapshot.
class ReadSnapshot : boost::noncopyable {
 public:
  // Locks what the queries read, and then takes a snapshot that sees all that the transaction has done so far.
  static ReadSnapshot fresh(const std::vector<std::string>& queries = {});

  // For a STABLE function. It locks likewise, but keeps the statement's snapshot unless one of the tables is newer.
  static ReadSnapshot of_statement(const std::vector<std::string>& queries = {});

  ~ReadSnapshot();

  // Fresh snapshots that are made directly inside this one will see no more of other transactions than it does.
  void share() { is_shared_ = true; }

  // Makes the innermost snapshot fresh again, after more locks have been taken.
  static void renew();

  // Lets the innermost snapshot see what this transaction has written since, and nothing more of the others.
  static void see_own_writes();

 private:
  explicit ReadSnapshot(bool is_fresh);
  void replace(Snapshot base);

  ReadSnapshot* outer_;
  Snapshot snapshot_ = nullptr;
  bool is_shared_ = false;
};

// Called once, when the library is loaded.
void install_snapshot_check();

}  // namespace er::pg

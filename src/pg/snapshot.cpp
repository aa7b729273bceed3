#include "pg/snapshot.h"

#include "pg/names.h"
#include "pg/query.h"

extern "C" {
#include <access/genam.h>
#include <catalog/pg_class.h>
#include <executor/executor.h>
#include <utils/fmgroids.h>
}

namespace er::pg {
namespace {

ReadSnapshot* innermost = nullptr;
ExecutorStart_hook_type next_executor_start = nullptr;

// Whether the snapshot knows the table under its present name, with its present file. Calls the server unguarded.
bool knows_table(Snapshot snapshot, const FormData_pg_class& now) {
  ScanKeyData key;
  ScanKeyInit(&key, Anum_pg_class_oid, BTEqualStrategyNumber, F_OIDEQ, ObjectIdGetDatum(now.oid));
  Relation catalog = table_open(RelationRelationId, AccessShareLock);
  SysScanDesc scan = systable_beginscan(catalog, ClassOidIndexId, true, snapshot, 1, &key);
  HeapTuple tuple = systable_getnext(scan);
  const auto* then = tuple == nullptr ? nullptr : reinterpret_cast<Form_pg_class>(GETSTRUCT(tuple));
  const bool is_same = then != nullptr && then->relfilenode == now.relfilenode &&
                       then->relnamespace == now.relnamespace && then->relispartition == now.relispartition &&
                       strcmp(NameStr(then->relname), NameStr(now.relname)) == 0;
  systable_endscan(scan);
  table_close(catalog, AccessShareLock);
  return is_same;
}

// Whether another transaction has made, emptied, rewritten or swapped in the table since the snapshot was taken.
bool is_newer_than(Snapshot snapshot, Oid relation) {
  return call([&] {
    HeapTuple tuple = SearchSysCache1(RELOID, ObjectIdGetDatum(relation));
    if (!HeapTupleIsValid(tuple)) return false;
    const FormData_pg_class& now = *reinterpret_cast<Form_pg_class>(GETSTRUCT(tuple));
    const TransactionId changer = HeapTupleHeaderGetXmin(tuple->t_data);
    const bool is_newer = (now.relkind == RELKIND_RELATION || now.relkind == RELKIND_MATVIEW) &&
                          XidInMVCCSnapshot(changer, snapshot) && !TransactionIdIsCurrentTransactionId(changer) &&
                          !knows_table(snapshot, now);
    ReleaseSysCache(tuple);
    return is_newer;
  });
}

void refuse_newer_tables(const QueryDesc& query) {
  const List* entries = query.plannedstmt->rtable;
  for (int i = 0; i < list_length(entries); ++i) {
    const auto* entry = list_nth_node(RangeTblEntry, entries, i);
    const bool is_read = entry->rtekind == RTE_RELATION && entry->rellockmode < RowExclusiveLock;
    if (!is_read || !is_newer_than(query.snapshot, entry->relid)) continue;
    throw Error(sqlstate::serialization_failure,
                concat("table ", relation_name(entry->relid), " was emptied or replaced after the snapshot was taken"),
                "Start the transaction again.");
  }
}

void start_executor(QueryDesc* query, int flags) {
  if (innermost != nullptr && query->snapshot != nullptr && IsMVCCSnapshot(query->snapshot)) {
    enter_void([&] { refuse_newer_tables(*query); });
  }
  (next_executor_start != nullptr ? next_executor_start : standard_ExecutorStart)(query, flags);
}

// Calls the server unguarded.
void push_with_own_writes(Snapshot base) {
  CommandCounterIncrement();
  PushCopiedSnapshot(base);
  UpdateActiveSnapshotCommandId();
}

}  // namespace

void install_snapshot_check() { next_executor_start = std::exchange(ExecutorStart_hook, start_executor); }

ReadSnapshot ReadSnapshot::fresh(const std::vector<std::string>& queries) {
  for (const std::string& query : queries) lock_inputs(query);
  return ReadSnapshot(true);
}

ReadSnapshot ReadSnapshot::of_statement(const std::vector<std::string>& queries) {
  bool is_stale = false;
  for (const std::string& query : queries) {
    for (const Oid relation : lock_inputs(query)) is_stale = is_stale || is_newer_than(GetActiveSnapshot(), relation);
  }
  return ReadSnapshot(is_stale);
}

ReadSnapshot::ReadSnapshot(bool is_fresh) : outer_(innermost) {
  snapshot_ = call([&] {
    if (is_fresh) {
      push_with_own_writes(outer_ != nullptr && outer_->is_shared_ ? outer_->snapshot_ : GetTransactionSnapshot());
    } else {
      PushCopiedSnapshot(GetActiveSnapshot());
    }
    return GetActiveSnapshot();
  });
  innermost = this;
}

ReadSnapshot::~ReadSnapshot() {
  innermost = outer_;
  release([] { PopActiveSnapshot(); });
}

void ReadSnapshot::replace(Snapshot base) {
  Assert(GetActiveSnapshot() == snapshot_);
  snapshot_ = call([&] {
    Snapshot kept = RegisterSnapshot(base);
    PopActiveSnapshot();
    push_with_own_writes(kept);
    UnregisterSnapshot(kept);
    return GetActiveSnapshot();
  });
}

void ReadSnapshot::renew() {
  if (innermost->outer_ != nullptr && innermost->outer_->is_shared_) return see_own_writes();
  innermost->replace(call([] { return GetTransactionSnapshot(); }));
}

void ReadSnapshot::see_own_writes() { innermost->replace(innermost->snapshot_); }

}  // namespace er::pg

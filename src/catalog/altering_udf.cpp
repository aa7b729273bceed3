// What the procedures that alter and drop need beyond SQL.
#include "catalog/access.h"
#include "pg/arguments.h"
#include "pg/table.h"

extern "C" {
#include <access/heapam.h>
#include <access/multixact.h>
#include <catalog/catalog.h>
#include <commands/cluster.h>
#include <commands/tablecmds.h>
#include <storage/lmgr.h>
}

namespace er::catalog {
namespace {

// Makes an empty twin, which can take the table's place.
Oid make_replacement(const pg::Table& table) {
  Relation relation = table.relation();
  const FormData_pg_class& form = *relation->rd_rel;
  const bool is_allowed = pg::call([&] {
    return has_privs_of_role(GetUserId(), form.relowner) && !IsSystemRelation(relation) &&
           !RELATION_IS_OTHER_TEMP(relation) && CheckRelationLockedByMe(relation, AccessExclusiveLock, false);
  });
  if (!is_allowed) {
    throw Error(sqlstate::insufficient_privilege, concat("permission denied for table ", table.name()),
                "Call the routines of schema er, not those of er_internal.");
  }
  return pg::call([&] { return make_new_heap(form.oid, form.reltablespace, form.relam, form.relpersistence, NoLock); });
}

void copy_frozen(const pg::Table& table, Oid replacement) {
  Relation target = pg::call([&] { return table_open(replacement, AccessExclusiveLock); });
  TupleTableSlot* slot = pg::call([&] { return MakeSingleTupleTableSlot(RelationGetDescr(target), &TTSOpsVirtual); });
  table.scan([&](const pg::StoredRow& row) {
    pg::call([&] {
      ExecClearTuple(slot);
      std::fill_n(slot->tts_isnull, slot->tts_tupleDescriptor->natts, true);
      for (size_t i = 0; i < table.attributes().size(); ++i) {
        slot->tts_values[table.attributes()[i]] = row.values[i];
        slot->tts_isnull[table.attributes()[i]] = row.nulls[i];
      }
      table_tuple_insert(target, ExecStoreVirtualTuple(slot), GetCurrentCommandId(true),
                         TABLE_INSERT_SKIP_FSM | TABLE_INSERT_FROZEN, nullptr);
    });
  });
  pg::call([&] {
    ExecDropSingleTupleTableSlot(slot);
    table_close(target, NoLock);
  });
}

// Any role can make a schema that only looks like an entity, and that must not stop the caller.
bool refers_to(const std::string& entity, const std::string& target) try {
  bool found = false;
  Entity(entity)
      .open_unchecked(tables.references.name(), {{"target_entity", TEXTOID}})
      ->scan([&](const pg::StoredRow& reference) { found = found || reference.text(0) == target; });
  return found;
} catch (const Error&) {
  return false;
}

}  // namespace

// It copies the rows to a new file as REFRESH MATERIALIZED VIEW does. No trigger fires, and nothing is replicated.
ER_PROCEDURE(er_freeze_rows) {
  const Oid relation = DatumGetObjectId(pg::Arguments(fcinfo).required(0));
  std::optional<pg::Table> table(std::in_place, relation);
  const char persistence = table->relation()->rd_rel->relpersistence;
  pg::call([&] { CheckTableNotInUse(table->relation(), "er.add_column"); });
  const Oid replacement = make_replacement(*table);
  copy_frozen(*table, replacement);
  table.reset();
  pg::call([&] {
    finish_heap_swap(relation, replacement, false, false, false, true, RecentXmin, ReadNextMultiXactId(), persistence);
  });
}

ER_FUNCTION(er_entities_referring_to) {
  const BorrowedEntity target(pg::Arguments(fcinfo).text(0));
  std::vector<std::string> names;
  target.execute(
      "SELECT nspname::text FROM pg_class JOIN pg_namespace ON pg_namespace.oid = relnamespace "
      "WHERE relname = 'er_references' AND relkind = 'r' AND relpersistence <> 't' AND nspname <> $1 ORDER BY nspname",
      {target.name()}, {TEXTOID}, [&](pg::RowView row) { names.emplace_back(row.text(0)); });
  std::erase_if(names, [&](const std::string& name) { return !refers_to(name, target.name()); });
  return pg::make_array(names);
}

}  // namespace er::catalog

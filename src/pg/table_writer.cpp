#include "pg/table_writer.h"

#include <stdexcept>

#include "base/interrupt.h"
#include "base/text.h"
#include "pg/names.h"
#include "pg/query.h"

extern "C" {
#include <access/tableam.h>
#include <executor/executor.h>
#include <nodes/makefuncs.h>
#include <parser/parse_coerce.h>
#include <storage/bufmgr.h>
#include <storage/lmgr.h>
#include <tcop/utility.h>
}

namespace er::pg {
namespace {

// Where a row is now, for a write that did not find it at `place`: a user may have updated it since it was read.
// It fails if the row has gone, or if REPEATABLE READ forbids this transaction to change it.
ItemPointerData follow_updates(const Table& table, ItemPointerData place) {
  const bool is_visible = call([&] {
    Snapshot latest = RegisterSnapshot(GetLatestSnapshot());
    TableScanDesc scan = table_beginscan_tid(table.relation(), latest);
    table_tuple_get_latest_tid(scan, &place);
    table_endscan(scan);
    TupleTableSlot* slot = table_slot_create(table.relation(), nullptr);
    Snapshot allowed = IsolationUsesXactSnapshot() ? GetTransactionSnapshot() : latest;
    const bool found = table_tuple_fetch_row_version(table.relation(), &place, allowed, slot);
    ExecDropSingleTupleTableSlot(slot);
    UnregisterSnapshot(latest);
    return found;
  });
  if (is_visible) return place;
  throw Error(sqlstate::serialization_failure,
              concat("another transaction has changed or deleted a row of ", table.name(), " that the batch writes"),
              "Start the transaction again.");
}

// Calls `write` until it has found the row, and says whether it did.
bool write_latest_version(const Table& table, ItemPointerData place, FunctionRef<bool(ItemPointer)> write) {
  constexpr int most_attempts = 1000;
  for (int attempts = 0; !write(&place); ++attempts) {
    // A trigger that updates the row itself and then skips the write would move it on for ever.
    if (attempts == most_attempts) return false;
    ItemPointerData latest = follow_updates(table, place);
    if (ItemPointerEquals(&latest, &place)) return false;
    place = latest;
  }
  return true;
}

// A value of a domain has been checked when it was made, but a NULL has no type, and nothing has checked it.
class DomainNulls {
 public:
  explicit DomainNulls(const Table& table) : table_(table) {
    for (size_t i = 0; i < table.columns().size(); ++i) {
      if (call([&] { return get_typtype(table.columns()[i].type); }) == TYPTYPE_DOMAIN) unchecked_.push_back(i);
    }
  }

  void check(RowView row) {
    std::erase_if(unchecked_, [&](size_t position) {
      if (row.nulls[position]) check_null(table_.columns()[position]);
      return row.nulls[position];
    });
  }

 private:
  void check_null(const Column& column) const {
    explained(concat("writing column ", quoted_name(column.name), " of ", table_.name()),
              "Any attribute may be missing. Let its domain accept NULL, or give it another type with er.add_column.",
              [&] { call([&] { domain_check(0, true, column.type, nullptr, nullptr); }); });
  }

  const Table& table_;
  std::vector<size_t> unchecked_;
};

// What an assignment does to fit a value to the column's modifier, as in varchar(10). Calls the server unguarded.
ExprState* compile_fitting(const Column& column) {
  CaseTestExpr* value = makeNode(CaseTestExpr);
  value->typeId = column.type;
  value->typeMod = -1;
  Node* fitted = coerce_to_target_type(nullptr, reinterpret_cast<Node*>(value), column.type, column.type, column.typmod,
                                       COERCION_ASSIGNMENT, COERCE_IMPLICIT_CAST, -1);
  return ExecInitExpr(reinterpret_cast<Expr*>(fitted), nullptr);
}

class DirectWriter final : public TableWriter, boost::noncopyable {
 public:
  explicit DirectWriter(const Table& table)
      : table_(table), relation_(table.relation()), stored_(RelationGetDescr(relation_)->natts), domain_nulls_(table) {
    const AllocateIn scope(memory_);
    for (size_t i = 0; i < table.columns().size(); ++i) {
      const Column& column = table.columns()[i];
      if (column.typmod >= 0) fittings_.emplace_back(i, call([&] { return compile_fitting(column); }));
    }
    call([&] {
      // Not the relation's own: the server tracks each slot's pin on that, in time that grows with their number.
      descriptor_ = CreateTupleDescCopy(RelationGetDescr(relation_));
      state_ = CreateExecutorState();
      target_ = makeNode(ResultRelInfo);
      InitResultRelInfo(target_, relation_, 0, nullptr, 0);
      ExecOpenIndices(target_, false);
      // Rows then lie in the order of writing, which makes building an index and reading through it quick.
      if (RelationGetNumberOfBlocks(relation_) == 0) options_ = TABLE_INSERT_SKIP_FSM;
    });
  }
  ~DirectWriter() override {
    release([this] {
      ExecCloseIndices(target_);
      ExecResetTupleTable(state_->es_tupleTable, false);
      FreeExecutorState(state_);
    });
  }

  void insert(RowView row) override {
    buffered_bytes_ += form(row)->t_len;
    if (++buffered_ == most_rows || buffered_bytes_ > most_bytes) flush();
  }

  void update(ItemPointerData place, RowView row) override {
    form(row);
    TupleTableSlot* slot = slots_[buffered_];
    change(CMD_UPDATE, place, [&](ItemPointer version, TM_FailureData* failure) {
      LockTupleMode mode{};
      UpdatedIndexes indexes{};
      const TM_Result result = table_tuple_update(relation_, version, slot, GetCurrentCommandId(true), InvalidSnapshot,
                                                  InvalidSnapshot, true, failure, &mode, &indexes);
      if (result != TM_Ok) return result;
      add_to_indexes(slot, indexes);
      ExecClearTuple(slot);
      return result;
    });
  }

  void remove(ItemPointerData place) override {
    change(CMD_DELETE, place, [&](ItemPointer version, TM_FailureData* failure) {
      return table_tuple_delete(relation_, version, GetCurrentCommandId(true), InvalidSnapshot, InvalidSnapshot, true,
                                failure, false);
    });
  }

  void flush() override try {
    if (buffered_ == 0) return;
    check_interrupts();
    const AllocateIn scope(GetPerTupleMemoryContext(state_));
    call([&] {
      table_multi_insert(relation_, slots_.data(), static_cast<int>(buffered_), GetCurrentCommandId(true), options_,
                         nullptr);
      for (size_t i = 0; i < buffered_; ++i) {
        add_to_indexes(slots_[i], all_indexes);
        ExecClearTuple(slots_[i]);
      }
      ResetPerTupleExprContext(state_);
    });
    buffered_ = buffered_bytes_ = 0;
  } catch (ServerError& error) {
    if (error.data().sqlerrcode == ERRCODE_PROGRAM_LIMIT_EXCEEDED) {
      error.explain(concat("writing ", quoted_name(RelationGetRelationName(relation_))),
                    "A row must fit a page once its long values are moved out. Move attributes to a child dataset.");
    }
    throw;
  }

 private:
  static constexpr size_t most_rows = 1000;
  static constexpr size_t most_bytes = size_t{256} << 10;

#if PG_VERSION_NUM >= 160000
  using UpdatedIndexes = TU_UpdateIndexes;
  static constexpr UpdatedIndexes all_indexes = TU_All;
#else
  using UpdatedIndexes = bool;
  static constexpr UpdatedIndexes all_indexes = true;
#endif

  // Puts the row into the first free slot, once it has passed the table's constraints.
  HeapTuple form(RowView row) {
    const AllocateIn scope(memory_);
    if (slots_.size() == buffered_) {
      slots_.push_back(call([&] { return ExecAllocTableSlot(&state_->es_tupleTable, descriptor_, &TTSOpsHeapTuple); }));
    }
    domain_nulls_.check(row);
    const std::vector<size_t>& attributes = table_.attributes();
    for (size_t i = 0; i < attributes.size(); ++i) {
      stored_.values()[attributes[i]] = row.values[i];
      stored_.nulls()[attributes[i]] = row.nulls[i];
    }
    return call([&] {
      ExprContext* context = GetPerTupleExprContext(state_);
      for (const auto& [column, fitting] : fittings_) {
        context->caseValue_datum = row.values[column];
        context->caseValue_isNull = row.nulls[column];
        stored_.values()[attributes[column]] =
            ExecEvalExprSwitchContext(fitting, context, &stored_.nulls()[attributes[column]]);
      }
      HeapTuple tuple = heap_form_tuple(descriptor_, stored_.values(), stored_.nulls());
      if (!fittings_.empty()) ResetExprContext(context);
      ExecStoreHeapTuple(tuple, slots_[buffered_], true);
      if (RelationGetDescr(relation_)->constr != nullptr) ExecConstraints(target_, slots_[buffered_], state_);
      return tuple;
    });
  }

  // `write` calls the server unguarded.
  void change(CmdType command, ItemPointerData place, FunctionRef<TM_Result(ItemPointer, TM_FailureData*)> write) {
    const AllocateIn scope(GetPerTupleMemoryContext(state_));
    const auto write_version = [&](ItemPointer version) {
      return call([&] {
        CheckCmdReplicaIdentity(relation_, command);
        TM_FailureData failure;
        return write(version, &failure) == TM_Ok;
      });
    };
    if (!write_latest_version(table_, place, write_version)) throw std::logic_error("a row was written twice");
    ResetPerTupleExprContext(state_);
  }

  void add_to_indexes(TupleTableSlot* slot, UpdatedIndexes indexes) {
    if (target_->ri_NumIndices == 0 || indexes == UpdatedIndexes{}) return;
#if PG_VERSION_NUM >= 160000
    ExecInsertIndexTuples(target_, slot, state_, false, false, nullptr, NIL, indexes == TU_Summarizing);
#else
    ExecInsertIndexTuples(target_, slot, state_, false, false, nullptr, NIL);
#endif
  }

  const Table& table_;
  Relation relation_;
  Row stored_;
  DomainNulls domain_nulls_;
  Arena memory_;
  std::vector<std::pair<size_t, ExprState*>> fittings_;  // for each column that has a type modifier
  TupleDesc descriptor_ = nullptr;
  EState* state_ = nullptr;
  ResultRelInfo* target_ = nullptr;
  int options_ = 0;
  std::vector<TupleTableSlot*> slots_;
  size_t buffered_ = 0;
  size_t buffered_bytes_ = 0;
};

// Parameter 1 of each statement is the row's place; the values follow.
class SqlWriter final : public TableWriter {
 public:
  explicit SqlWriter(const Table& table)
      : table_(table), table_name_(table.name()), parameters_(table.columns().size() + 1), domain_nulls_(table) {
    std::vector<Oid> types{TIDOID};
    std::vector<std::string> values;
    for (const Column& column : table.columns()) {
      types.push_back(column.type);
      values.push_back(concat("$", types.size()));
    }
    const std::string list = concat(" (", identifiers(names_of(table.columns())), ") ");
    const std::string where = " WHERE ctid OPERATOR(pg_catalog.=) $1";
    insert_.emplace(concat("INSERT INTO ", table_name_, list, "VALUES (", join(values), ")"), types);
    update_.emplace(concat("UPDATE ONLY ", table_name_, " SET", list, "= ROW(", join(values), ")", where), types);
    delete_.emplace(concat("DELETE FROM ONLY ", table_name_, where), types);
  }

  void insert(RowView row) override {
    set_values(row);
    if (insert_->execute(parameters_) != 1) fail_as_kept_out();
  }
  void update(ItemPointerData place, RowView row) override {
    set_values(row);
    change(*update_, place);
  }
  void remove(ItemPointerData place) override {
    parameters_.clear();
    change(*delete_, place);
  }
  void flush() override {}

 private:
  void set_values(RowView row) {
    domain_nulls_.check(row);
    parameters_.clear();
    for (size_t i = 0; i + 1 < parameters_.size(); ++i) parameters_.set(i + 1, row[i]);
  }

  void change(PreparedStatement& statement, ItemPointerData place) {
    const auto write_version = [&](ItemPointer version) {
      parameters_.set(0, PointerGetDatum(version));
      return statement.execute(parameters_) == 1;
    };
    if (!write_latest_version(table_, place, write_version)) fail_as_kept_out();
  }

  [[noreturn]] void fail_as_kept_out() const {
    throw Error(sqlstate::object_not_in_prerequisite_state,
                concat("a trigger, rule or policy kept a row of ", table_name_, " from being written"),
                "Let every change through: the table must hold what the batch decided.");
  }

  const Table& table_;
  std::string table_name_;
  Row parameters_;
  DomainNulls domain_nulls_;
  std::optional<PreparedStatement> insert_;
  std::optional<PreparedStatement> update_;
  std::optional<PreparedStatement> delete_;
};

}  // namespace

bool TableWriter::needs_sql(const Table& table) {
  Relation relation = table.relation();
  const TupleConstr* constraints = RelationGetDescr(relation)->constr;
  return relation->trigdesc != nullptr || relation->rd_rules != nullptr || relation->rd_rel->relispartition ||
         relation->rd_rel->relforcerowsecurity || table.has_other_columns() ||
         (constraints != nullptr && (constraints->num_check > 0 || constraints->has_generated_stored));
}

std::unique_ptr<TableWriter> TableWriter::open(const Table& table) {
  // Under this lock nobody can add a trigger, a constraint or an index, so the choice stays right.
  call([&] {
    PreventCommandIfReadOnly("writing to a table");
    LockRelation(table.relation(), RowExclusiveLock);
  });
  if (needs_sql(table)) return std::make_unique<SqlWriter>(table);
  return std::make_unique<DirectWriter>(table);
}

}  // namespace er::pg

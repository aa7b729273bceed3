#include "pg/query.h"

#include "pg/memory.h"

extern "C" {
#include <access/xact.h>
#include <executor/executor.h>
#include <tcop/tcopprot.h>
#include <utils/snapmgr.h>
}

namespace er::pg {
namespace {

// A connection to SPI that leaves the caller's memory current.
class Connection {
 public:
  Connection() {
    MemoryContext caller = CurrentMemoryContext;
    call([] { SPI_connect(); });
    MemoryContextSwitchTo(caller);
  }
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;
  ~Connection() {
    release([] { SPI_finish(); });
  }

  // SPI's calls return with its own memory current.
  template <typename Work>
  auto operator()(Work&& work) const {
    const AllocateIn caller(CurrentMemoryContext);
    return call(work);
  }
};

void check(int status) {
  if (status < 0) elog(ERROR, "SPI failed: %s", SPI_result_code_string(status));
}

struct Receiver {
  explicit Receiver(FunctionRef<void(TupleTableSlot*)> visit) : visit(visit) {
    callbacks.receiveSlot = [](TupleTableSlot* slot, DestReceiver* self) {
      enter([&]() -> Datum {
        reinterpret_cast<Receiver*>(self)->receive(slot);
        return 0;
      });
      return true;
    };
    callbacks.rStartup = [](DestReceiver*, int, TupleDesc) {};
    callbacks.rShutdown = callbacks.rDestroy = [](DestReceiver*) {};
    callbacks.mydest = DestTuplestore;  // with DestNone SPI would report no rows
  }

  void receive(TupleTableSlot* slot) {
    const AllocateIn row(row_memory);
    visit(slot);
    row_memory.reset();
  }

  DestReceiver callbacks{};  // first, as the server hands back a pointer to it
  FunctionRef<void(TupleTableSlot*)> visit;
  Arena row_memory;
};

uint64_t run(const std::string& sql, const Parameters& parameters, bool read_only, Receiver* receiver) {
  const Connection spi;
  return spi([&] {
    ParamListInfo list = makeParamList(static_cast<int>(parameters.size()));
    for (size_t i = 0; i < parameters.size(); ++i) {
      const Parameter& parameter = parameters[i];
      list->params[i] = {parameter.value.value_or(0), !parameter.value, PARAM_FLAG_CONST, parameter.type};
    }
    SPIExecuteOptions options{};
    options.params = parameters.empty() ? nullptr : list;  // Citus crashes on an empty list
    options.read_only = read_only;
    options.dest = receiver == nullptr ? nullptr : &receiver->callbacks;
    check(SPI_execute_extended(sql.c_str(), &options));
    pfree(list);
    return SPI_processed;
  });
}

RawStmt* parse_select(const std::string& sql) {
  List* statements = call([&] { return pg_parse_query(sql.c_str()); });
  if (list_length(statements) == 1) {
    auto* statement = linitial_node(RawStmt, statements);
    if (IsA(statement->stmt, SelectStmt) && castNode(SelectStmt, statement->stmt)->intoClause == nullptr) {
      return statement;
    }
  }
  throw Error(sqlstate::syntax_error, concat("not a query: ", sql), "Give one SELECT statement.");
}

}  // namespace

uint64_t execute(const std::string& sql, const Parameters& parameters) { return run(sql, parameters, false, nullptr); }

uint64_t execute(const std::string& sql, const Parameters& parameters, FunctionRef<void(RowView)> visit) {
  const auto deformed = [&](TupleTableSlot* slot) { visit(deform(slot)); };
  Receiver receiver(deformed);
  return run(sql, parameters, false, &receiver);
}

PreparedStatement::PreparedStatement(const std::string& sql, const std::vector<Oid>& types)
    : parameter_count_(types.size()) {
  const Connection spi;
  spi([&] {
    plan_ = SPI_prepare(sql.c_str(), static_cast<int>(types.size()), const_cast<Oid*>(types.data()));
    check(plan_ == nullptr ? SPI_result : SPI_keepplan(plan_));
  });
}

// A kept plan outlives the transaction, so an abort would not free it. Freeing it cannot fail.
PreparedStatement::~PreparedStatement() { SPI_freeplan(plan_); }

uint64_t PreparedStatement::execute(RowView parameters) {
  std::string nulls(parameter_count_, ' ');
  for (size_t i = 0; i < parameter_count_; ++i) {
    if (parameters.nulls[i]) nulls[i] = 'n';
  }
  const Connection spi;
  return spi([&] {
    check(SPI_execute_plan(plan_, const_cast<Datum*>(parameters.values), nulls.c_str(), false, 0));
    return SPI_processed;
  });
}

Columns describe(const std::string& sql) {
  const Arena memory;
  const AllocateIn scope(memory);
  RawStmt* statement = parse_select(sql);
  Query* query = nullptr;
  explained(concat("in the query: ", sql), {}, [&] {
    query = call([&] {
      return linitial_node(Query, pg_analyze_and_rewrite_fixedparams(statement, sql.c_str(), nullptr, 0, nullptr));
    });
  });
  if (query->hasModifyingCTE) {
    throw Error(sqlstate::feature_not_supported, concat("the query changes data: ", sql), "Give one that only reads.");
  }
  return columns_of(call([&] { return ExecCleanTypeFromTL(query->targetList); }));
}

void lock_inputs(const std::string& sql) {
  const Arena memory;
  const AllocateIn scope(memory);
  RawStmt* statement = parse_select(sql);
  call([&] {
    List* queries = pg_analyze_and_rewrite_fixedparams(statement, sql.c_str(), nullptr, 0, nullptr);
    pg_plan_queries(queries, sql.c_str(), 0, nullptr);
  });
}

uint64_t read_slots(const std::string& sql, FunctionRef<void(TupleTableSlot*)> visit) {
  parse_select(sql);
  Receiver receiver(visit);
  return run(sql, {}, true, &receiver);
}

void with_fresh_snapshot(FunctionRef<void()> work) {
  call([] {
    CommandCounterIncrement();
    PushCopiedSnapshot(GetTransactionSnapshot());
  });
  work();  // after an error the abort pops it
  call([] { PopActiveSnapshot(); });
}

uint64_t execute_over(const std::string& sql, const char* name, TupleDesc descriptor, Tuplestorestate* rows) {
  const Connection spi;
  return spi([&] {
    auto* relation = static_cast<EphemeralNamedRelation>(palloc0(sizeof(EphemeralNamedRelationData)));
    relation->md.name = pstrdup(name);
    relation->md.tupdesc = descriptor;
    relation->md.enrtype = ENR_NAMED_TUPLESTORE;
    relation->md.enrtuples = static_cast<double>(tuplestore_tuple_count(rows));
    relation->reldata = rows;
    check(SPI_register_relation(relation));
    check(SPI_execute(sql.c_str(), false, 0));
    return SPI_processed;
  });
}

}  // namespace er::pg

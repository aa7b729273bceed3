#include "pg/query.h"

#include "pg/memory.h"
#include "pg/snapshot.h"

extern "C" {
#include <executor/executor.h>
#include <tcop/tcopprot.h>
}

namespace er::pg {
namespace {

// A connection to SPI that leaves the caller's memory current.
class Connection : boost::noncopyable {
 public:
  Connection() {
    MemoryContext caller = CurrentMemoryContext;
    call([] { SPI_connect(); });
    MemoryContextSwitchTo(caller);
  }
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
  Receiver(const ResultTypes& types, FunctionRef<void(TupleTableSlot*)> visit) : types(types), visit(visit) {
    callbacks.receiveSlot = [](TupleTableSlot* slot, DestReceiver* self) {
      enter_void([&] { reinterpret_cast<Receiver*>(self)->receive(slot); });
      return true;
    };
    callbacks.rStartup = [](DestReceiver* self, int, TupleDesc result) {
      enter_void([&] { reinterpret_cast<Receiver*>(self)->types.check(result); });
    };
    callbacks.rShutdown = callbacks.rDestroy = [](DestReceiver*) {};
    callbacks.mydest = DestTuplestore;  // with DestNone SPI would report no rows
  }

  void receive(TupleTableSlot* slot) {
    const AllocateIn row(row_memory);
    visit(slot);
    row_memory.reset();
  }

  DestReceiver callbacks{};  // first, as the server hands back a pointer to it
  const ResultTypes& types;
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

ResultTypes::ResultTypes(std::initializer_list<Oid> types) {
  for (const Oid type : types) types_.emplace_back(type, -1);
}

ResultTypes::ResultTypes(const Columns& columns) {
  for (const Column& column : columns) types_.emplace_back(column.type, column.typmod);
}

void ResultTypes::check(TupleDesc result) const {
  const char* hint = "A table, view or function that it reads has been altered. Undo that, or call again.";
  if (result->natts != std::ssize(types_)) {
    throw Error(sqlstate::datatype_mismatch,
                concat("a query returned ", result->natts, " columns, where ", types_.size(), " were expected"), hint);
  }
  for (int i = 0; i < result->natts; ++i) {
    const FormData_pg_attribute* column = TupleDescAttr(result, i);
    const Oid type = types_[i].first;
    const int32 typmod = types_[i].second;
    const bool fits = base_type(column->atttypid) == base_type(type);
    if (fits && (typmod < 0 || typmod == column->atttypmod)) continue;
    throw Error(
        sqlstate::datatype_mismatch,
        concat("a query returned column ", quoted_name(NameStr(column->attname)), " as ",
               type_name(column->atttypid, column->atttypmod), ", where ", type_name(type, typmod), " was expected"),
        hint);
  }
}

uint64_t execute(const std::string& sql, const Parameters& parameters) { return run(sql, parameters, false, nullptr); }

uint64_t execute(const std::string& sql, const Parameters& parameters, const ResultTypes& types,
                 FunctionRef<void(RowView)> visit) {
  const auto deformed = [&](TupleTableSlot* slot) { visit(deform(slot)); };
  Receiver receiver(types, deformed);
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
  const ScratchMemory scratch;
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

std::vector<Oid> lock_inputs(const std::string& sql) {
  const ScratchMemory scratch;
  RawStmt* statement = parse_select(sql);
  const List* locked = call([&] {
    List* queries = pg_analyze_and_rewrite_fixedparams(statement, sql.c_str(), nullptr, 0, nullptr);
    return linitial_node(PlannedStmt, pg_plan_queries(queries, sql.c_str(), 0, nullptr))->relationOids;
  });
  std::vector<Oid> relations(list_length(locked));
  for (int i = 0; i < list_length(locked); ++i) relations[i] = list_nth_oid(locked, i);
  return relations;
}

uint64_t read_slots(const std::string& sql, const ResultTypes& types, FunctionRef<void(TupleTableSlot*)> visit) {
  parse_select(sql);
  const auto checked = ReadSnapshot::of_statement();
  Receiver receiver(types, visit);
  return run(sql, {}, true, &receiver);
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

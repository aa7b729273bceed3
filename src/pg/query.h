// Running SQL through the executor, so that privileges, row security, views and foreign tables work.
#pragma once

#include <initializer_list>
#include <string>
#include <string_view>

#include "pg/row.h"

extern "C" {
#include <executor/spi.h>
}

namespace er::pg {

// A value for $1, $2, ...
struct Parameter {
  Parameter(Oid type, Value value) : type(type), value(value) {}
  Parameter(int64_t number) : Parameter(INT8OID, Int64GetDatum(number)) {}
  Parameter(bool flag) : Parameter(BOOLOID, BoolGetDatum(flag)) {}
  Parameter(std::string_view text) : Parameter(TEXTOID, make_text(text)) {}
  Parameter(const std::string& text) : Parameter(std::string_view(text)) {}
  Parameter(const char* text) : Parameter(std::string_view(text)) {}
  Parameter(const std::vector<int64_t>& numbers) : Parameter(INT8ARRAYOID, make_array(numbers)) {}
  Parameter(const std::vector<std::string>& texts) : Parameter(TEXTARRAYOID, make_array(texts)) {}
  template <typename T>
  Parameter(const std::optional<T>& optional) : Parameter(optional.value_or(T())) {
    if (!optional) value.reset();
  }

  Oid type;
  Value value;
};
using Parameters = std::vector<Parameter>;

// The types that a reader expects of a result. A view or table can change between two statements, even under a lock,
// so each result is checked when it arrives. A domain counts as its base type.
class ResultTypes {
 public:
  ResultTypes(std::initializer_list<Oid> types);
  ResultTypes(const Columns& columns);

  void check(TupleDesc result) const;

 private:
  std::vector<std::pair<Oid, int32>> types_;  // each with its modifier, or -1 for any
};

// Runs a statement that sees all that the transaction has done so far. Returns the number of rows.
uint64_t execute(const std::string& sql, const Parameters& parameters = {});

// The same, with a visit to each row. What a visit allocates in the server is freed after it.
uint64_t execute(const std::string& sql, const Parameters& parameters, const ResultTypes& types,
                 FunctionRef<void(RowView)> visit);

// A statement that is planned once and run often.
class PreparedStatement : boost::noncopyable {
 public:
  PreparedStatement(const std::string& sql, const std::vector<Oid>& types);
  ~PreparedStatement();

  uint64_t execute(RowView parameters);

 private:
  SPIPlanPtr plan_ = nullptr;
  size_t parameter_count_;
};

// The columns of a query, without running it. Fails unless `sql` is one SELECT that changes nothing.
Columns describe(const std::string& sql);

// Locks all that such a query reads, partitions and the tables under views too, and returns those relations.
std::vector<Oid> lock_inputs(const std::string& sql);

// Streams such a query under the active snapshot. Rows come undeformed; what a visit allocates is freed after it.
uint64_t read_slots(const std::string& sql, const ResultTypes& types, FunctionRef<void(TupleTableSlot*)> visit);

inline uint64_t read_rows(const std::string& sql, const ResultTypes& types, FunctionRef<void(RowView)> visit) {
  return read_slots(sql, types, [&](TupleTableSlot* slot) { visit(deform(slot)); });
}

// Runs a statement that reads `rows` as a table of the given name.
uint64_t execute_over(const std::string& sql, const char* name, TupleDesc descriptor, Tuplestorestate* rows);

}  // namespace er::pg

// The arguments and results of routines that SQL calls.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "pg/row.h"

struct ReturnSetInfo;

namespace er::pg {

class Arguments {
 public:
  struct Declared {
    std::string name;
    bool defaults_to_null = false;
  };

  explicit Arguments(FunctionCallInfo call) : call_(call) {}

  std::string routine_name() const;
  std::vector<Declared> declared() const;

  size_t size() const { return call_->nargs; }
  Oid type(size_t position) const;
  Value operator[](size_t position) const {
    return call_->args[position].isnull ? Value() : Value(call_->args[position].value);
  }
  std::optional<std::string> optional_text(size_t position) const;
  std::optional<int64_t> optional_integer(size_t position) const;

  // These refuse NULL, naming the argument.
  Datum required(size_t position) const;
  std::string text(size_t position) const { return std::string(view_of(required(position))); }
  int64_t integer(size_t position) const { return DatumGetInt64(required(position)); }
  bool flag(size_t position) const { return DatumGetBool(required(position)); }

 private:
  FunctionCallInfo call_;
};

// The result of a routine with OUT arguments.
Datum result_row(FunctionCallInfo call, std::initializer_list<Value> values);

// The rows of a set-returning function. They spill beyond work_mem, or beyond a quarter of er.work_mem.
class ResultSet {
 public:
  explicit ResultSet(FunctionCallInfo call);
  Columns columns() const;
  void add(RowView row);
  void add(std::initializer_list<Value> values) { add(row_.fill(values)); }

 private:
  ReturnSetInfo* result_;
  Row row_;
};

}  // namespace er::pg

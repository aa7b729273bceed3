// SQL expressions that users configure, compiled once and evaluated on rows in memory.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "pg/memory.h"
#include "pg/row.h"

struct ExprContext;
struct ExprState;
struct Expr;

namespace er::pg {

// Fails unless the text is a select list and nothing more, so that it can stand in a generated query.
// `argument` names it in an error. Returns its length.
size_t check_select_list(std::string_view list, std::string_view argument);
void check_one_expression(std::string_view expression, std::string_view argument);

class Expressions : boost::noncopyable {
 public:
  struct Options {
    std::string argument;              // names them in an error
    bool over_pair = false;            // columns are a.x and b.x, of two rows
    const Column* assigned = nullptr;  // there is one expression, cast to this as an assignment would
  };

  Expressions(std::string_view list, std::span<const Column> columns, const Options& options);
  static std::unique_ptr<Expressions> condition(std::string_view text, std::span<const Column> columns,
                                                std::string argument, bool over_pair = false);

  size_t size() const { return compiled_.size(); }
  const Column& result(size_t expression) const { return compiled_[expression].result; }
  bool is_volatile() const { return is_volatile_; }

  // The value is in the current memory, or points into the row.
  Value evaluate(size_t expression, RowView row, RowView second_row = {}) {
    const Compiled& compiled = compiled_[expression];
    return compiled.plain_column ? row[*compiled.plain_column] : run(compiled, row, second_row);
  }
  bool holds(RowView row, RowView second_row = {}) { return evaluate(0, row, second_row).value_or(0) != 0; }

  // Must follow an error in `evaluate` that was survived: functions may keep half-made state.
  void recover();

 private:
  struct Compiled {
    Column result;
    Expr* plan = nullptr;
    ExprState* state = nullptr;
    std::optional<size_t> plain_column;
  };

  Value run(const Compiled& compiled, RowView row, RowView second_row);

  Arena memory_;
  Arena state_memory_;
  size_t column_count_;
  std::vector<Compiled> compiled_;
  bool is_volatile_ = false;
  ExprContext* context_ = nullptr;
};

}  // namespace er::pg

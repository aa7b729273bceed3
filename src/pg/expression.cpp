#include "pg/expression.h"

#include "base/text.h"
#include "pg/clock.h"

extern "C" {
#include <executor/executor.h>
#include <nodes/makefuncs.h>
#include <nodes/nodeFuncs.h>
#include <optimizer/optimizer.h>
#include <parser/parse_coerce.h>
#include <parser/parse_collate.h>
#include <parser/parse_expr.h>
#include <parser/parser.h>
}

namespace er::pg {
namespace {

constexpr size_t longest_expression = size_t{64} << 10;

std::string context_of(std::string_view argument, std::string_view text) { return concat("in ", argument, ": ", text); }

List* parse_list(std::string_view list, std::string_view argument) {
  if (list.size() > longest_expression) {
    throw Error(sqlstate::program_limit_exceeded, concat(argument, " is longer than ", longest_expression, " bytes"),
                "Move its logic into a function.");
  }
  // The sentinel comes last only if the text has no clause, statement or open comment of its own.
  const std::string sql = concat("SELECT ", list, "\n, NULL");
  List* statements = NIL;
  const auto parse = [&](const std::string& text) {
    explained(context_of(argument, list), "Write SQL expressions, with commas between them.",
              [&] { statements = call([&] { return raw_parser(text.c_str(), RAW_PARSE_DEFAULT); }); });
  };
  // Alone first, so that no error speaks of the sentinel.
  parse(concat("SELECT ", list));
  Node* alone = linitial_node(RawStmt, statements)->stmt;
  if (is_blank(list)) throw Error(sqlstate::syntax_error, concat(argument, " is empty"), "Write a SQL expression.");
  if (!IsA(alone, SelectStmt) || castNode(SelectStmt, alone)->fromClause == NIL) parse(sql);
  Node* statement = linitial_node(RawStmt, statements)->stmt;
  if (list_length(statements) == 1 && IsA(statement, SelectStmt)) {
    const auto* select = castNode(SelectStmt, statement);
    if (select->targetList != NIL && select->distinctClause == NIL &&
        llast_node(ResTarget, select->targetList)->location == static_cast<int>(sql.rfind("NULL"))) {
      return list_delete_last(select->targetList);
    }
  }
  throw Error(sqlstate::syntax_error, concat(argument, " is more than a list of expressions: ", list),
              "Leave out clauses such as FROM and WHERE, and semicolons.");
}

void require_one(size_t count, std::string_view text, std::string_view argument) {
  if (count == 1) return;
  throw Error(sqlstate::syntax_error, concat(argument, " is not one expression: ", text),
              "Join conditions with AND or OR, not with commas.");
}

struct Namespace {
  std::span<const Column> columns;
  const Expressions::Options& options;

  Node* resolve(const ColumnRef& reference) const {
    std::vector<std::string> parts;
    for (int i = 0; i < list_length(reference.fields); ++i) {
      auto* part = static_cast<Node*>(list_nth(reference.fields, i));
      parts.emplace_back(IsA(part, String) ? strVal(part) : "*");
    }
    const bool well_formed =
        options.over_pair ? parts.size() == 2 && (parts[0] == "a" || parts[0] == "b") : parts.size() == 1;
    if (!well_formed) {
      throw Error(sqlstate::undefined_column, concat(options.argument, " cannot refer to ", join(parts, ".")),
                  options.over_pair ? "Write a.column for one record and b.column for the other."
                                    : "Write the column's name alone.");
    }
    const std::optional<size_t> position = find_column(columns, parts.back());
    if (!position) {
      throw Error(sqlstate::undefined_column,
                  concat("column ", quoted_name(parts.back()), " in ", options.argument, " does not exist"),
                  suggest(parts.back(), names_of(columns), "columns"));
    }
    const Column& column = columns[*position];
    const size_t number = *position + 1 + (options.over_pair && parts[0] == "b" ? columns.size() : 0);
    return reinterpret_cast<Node*>(call(
        [&] { return makeVar(1, static_cast<AttrNumber>(number), column.type, column.typmod, column.collation, 0); }));
  }
};

[[noreturn]] void refuse_many_rows(const std::string& argument) {
  throw Error(sqlstate::feature_not_supported,
              concat(argument, " has a subquery, an aggregate, a window function or a function that returns a set"),
              "It is evaluated on one row at a time. To look something up, call a function that does.");
}

Node* analyze(Node* raw, const Namespace& names) {
  ParseState* parser = call([] { return make_parsestate(nullptr); });
  parser->p_ref_hook_state = const_cast<Namespace*>(&names);
  parser->p_pre_columnref_hook = [](ParseState* state, ColumnRef* reference) {
    return reinterpret_cast<Node*>(enter([&] {
      const auto* own = static_cast<Namespace*>(state->p_ref_hook_state);
      if (state->parentParseState != nullptr) refuse_many_rows(own->options.argument);
      return PointerGetDatum(own->resolve(*reference));
    }));
  };
  Node* typed = call([&] { return transformExpr(parser, raw, EXPR_KIND_SELECT_TARGET); });
  const std::string& argument = names.options.argument;
  if (parser->p_hasAggs || parser->p_hasWindowFuncs || parser->p_hasTargetSRFs || parser->p_hasSubLinks)
    refuse_many_rows(argument);
  const Oid type = call([&] { return exprType(typed); });
  const Column* target = names.options.assigned;
  if (target != nullptr || type == UNKNOWNOID) {
    typed = call([&] {
      return coerce_to_target_type(parser, typed, type, target != nullptr ? target->type : TEXTOID,
                                   target != nullptr ? target->typmod : -1, COERCION_ASSIGNMENT, COERCE_IMPLICIT_CAST,
                                   -1);
    });
  }
  if (typed == nullptr && target != nullptr) {
    throw Error(sqlstate::datatype_mismatch,
                concat(argument, " is of type ", type_name(type), ", not ", type_name(target->type)),
                "Rewrite it, or cast it.");
  }
  call([&] { assign_expr_collations(parser, typed); });
  return typed;
}

}  // namespace

size_t check_select_list(std::string_view list, std::string_view argument) {
  const List* targets = parse_list(list, argument);
  for (int i = 0; i < list_length(targets); ++i) {
    Node* value = list_nth_node(ResTarget, targets, i)->val;
    if (IsA(value, ColumnRef) && IsA(linitial(castNode(ColumnRef, value)->fields), A_Star)) {
      throw Error(sqlstate::syntax_error, concat(argument, " has a *"),
                  "Leave it out: a column that has an attribute's name binds by itself.");
    }
  }
  return list_length(targets);
}

void check_one_expression(std::string_view expression, std::string_view argument) {
  require_one(check_select_list(expression, argument), expression, argument);
}

Expressions::Expressions(std::string_view list, std::span<const Column> columns, const Options& options)
    : column_count_(columns.size()) {
  const AllocateIn scope(memory_);
  List* targets = parse_list(list, options.argument);
  if (options.assigned != nullptr) require_one(list_length(targets), list, options.argument);
  const Namespace names{columns, options};
  explained(context_of(options.argument, list), "Correct the expression.", [&] {
    for (int i = 0; i < list_length(targets); ++i) {
      Node* raw = list_nth_node(ResTarget, targets, i)->val;
      // Analysis changes the tree that it is given.
      Node* typed = analyze(static_cast<Node*>(call([&] { return copyObjectImpl(raw); })), names);
      Compiled& compiled = compiled_.emplace_back();
      compiled.result = Column::of({}, call([&] { return exprType(typed); }));
      compiled.result.collation = call([&] { return exprCollation(typed); });
      compiled.plan = call([&] { return expression_planner(reinterpret_cast<Expr*>(typed)); });
      // The plan also shows the bodies of the SQL functions that it has inlined.
      is_volatile_ = is_volatile_ || call([&] { return contain_volatile_functions(typed); }) || calls_clock(typed) ||
                     calls_clock(reinterpret_cast<Node*>(compiled.plan)) || has_moving_literal(raw, typed);
      if (IsA(typed, Var) && !options.over_pair) compiled.plain_column = castNode(Var, typed)->varattno - 1;
    }
    recover();
  });

  Columns slot_columns(columns.begin(), columns.end());
  if (options.over_pair) slot_columns.insert(slot_columns.end(), columns.begin(), columns.end());
  TupleDesc descriptor = descriptor_of(slot_columns);
  call([&] {
    context_ = CreateStandaloneExprContext();
    context_->ecxt_scantuple = ExecStoreVirtualTuple(MakeSingleTupleTableSlot(descriptor, &TTSOpsVirtual));
  });
}

std::unique_ptr<Expressions> Expressions::condition(std::string_view text, std::span<const Column> columns,
                                                    std::string argument, bool over_pair) {
  const Column boolean = Column::of({}, BOOLOID);
  return std::make_unique<Expressions>(text, columns, Options{std::move(argument), over_pair, &boolean});
}

void Expressions::recover() {
  state_memory_.reset();
  const AllocateIn scope(state_memory_);
  for (Compiled& compiled : compiled_) compiled.state = call([&] { return ExecInitExpr(compiled.plan, nullptr); });
}

Value Expressions::run(const Compiled& compiled, RowView row, RowView second_row) {
  TupleTableSlot* slot = context_->ecxt_scantuple;
  size_t start = 0;
  for (const RowView part : {row, second_row}) {
    if (part.values == nullptr) break;
    std::copy_n(part.values, column_count_, slot->tts_values + start);
    std::copy_n(part.nulls, column_count_, slot->tts_isnull + start);
    start += column_count_;
  }
  bool is_null = false;
  const Datum result = call([&] { return ExecEvalExpr(compiled.state, context_, &is_null); });
  return is_null ? Value() : Value(result);
}

}  // namespace er::pg

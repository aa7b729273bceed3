#include "survive/narrowing.h"

#include <charconv>
#include <string>

#include "survive/subject.h"
#include "survive/text_length.h"

extern "C" {
#include <executor/executor.h>
#include <nodes/nodeFuncs.h>
#include <parser/parse_coerce.h>
#include <parser/parse_collate.h>
#include <parser/parse_oper.h>
}

namespace er::survive {
namespace {

using syntax::Expression;
using syntax::ExpressionKind;

bool is_integer(Oid type) { return type == INT2OID || type == INT4OID || type == INT8OID; }
bool is_time(Oid type) { return type == DATEOID || type == TIMEOID || type == TIMESTAMPOID || type == TIMESTAMPTZOID; }

pg::Column type_of(Oid type) { return pg::Column::of({}, type); }

Oid own_type(const Expression& literal) {
  if (literal.kind == ExpressionKind::text) return TEXTOID;
  int64_t number = 0;
  const char* end = literal.text.data() + literal.text.size();
  const std::from_chars_result read = std::from_chars(literal.text.data(), end, number);
  return read.ec == std::errc() && read.ptr == end ? INT8OID : NUMERICOID;
}

// The type that a literal takes on meeting a value of type `met`.
Oid type_meeting(const Expression& literal, Oid met, const Expression& operation) {
  const bool computes = operation.kind == ExpressionKind::arithmetic;
  if (literal.kind == ExpressionKind::text)
    return computes && operation.text == "+" && is_time(met) ? INTERVALOID : met;
  return is_integer(met) || (computes && met != FLOAT4OID) ? own_type(literal) : met;
}

Operand constant(const Expression& literal, Oid type, bool may_be_missing) {
  Operand result{.type = type_of(type), .evaluate = {}};
  Outcome outcome;
  if ((may_be_missing || result.type.is_text) && pg::is_blank(literal.text)) outcome.missing = Outcome::blank_literal;
  if (outcome.missing == 0 || result.type.is_text) outcome.value = read_literal(literal, type);
  result.evaluate = [outcome](const ComparedRecords&) { return outcome; };
  return result;
}

Node* parameter(int number, Oid type) {
  Param* node = makeNode(Param);
  node->paramkind = PARAM_EXEC;
  node->paramid = number;
  node->paramtype = type;
  node->paramtypmod = -1;
  node->paramcollid = get_typcollation(type);
  node->location = -1;
  return reinterpret_cast<Node*>(node);
}

// One of the server's casts or operators, looked up once. It lives in the memory that is current when it is made.
class Operation {
 public:
  static Operation cast(Oid from, Oid to) {
    return Operation(pg::call([&] {
      Node* cast = coerce_to_target_type(nullptr, parameter(0, from), from, to, -1, COERCION_ASSIGNMENT,
                                         COERCE_IMPLICIT_CAST, -1);
      if (cast != nullptr) return cast;
      ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
              errmsg("types %s and %s cannot be compared", format_type_be(from), format_type_be(to)));
    }));
  }

  // Only the built-in operators, so that no search path changes the result.
  static Operation arithmetic(const std::string& sign, Oid left, Oid right) {
    return Operation(pg::call([&] {
      List* name = lappend(lappend(NIL, makeString(pstrdup("pg_catalog"))), makeString(pstrdup(sign.c_str())));
      return reinterpret_cast<Node*>(
          make_op(make_parsestate(nullptr), name, parameter(0, left), parameter(1, right), nullptr, -1));
    }));
  }

  Oid type() const { return type_; }

  // The result is in the current memory.
  pg::Value operator()(Datum left, Datum right = 0) const {
    context_->ecxt_param_exec_vals[0].value = left;
    context_->ecxt_param_exec_vals[1].value = right;
    bool is_null = false;
    const Datum result = pg::call([&] { return ExecEvalExpr(state_, context_, &is_null); });
    return is_null ? pg::Value() : result;
  }

 private:
  explicit Operation(Node* expression) {
    pg::call([&] {
      assign_expr_collations(nullptr, expression);
      fix_opfuncids(expression);
      type_ = exprType(expression);
      state_ = ExecInitExpr(reinterpret_cast<Expr*>(expression), nullptr);
      context_ = CreateStandaloneExprContext();
      context_->ecxt_param_exec_vals = static_cast<ParamExecData*>(palloc0(2 * sizeof(ParamExecData)));
    });
  }

  Oid type_;
  ExprState* state_;
  ExprContext* context_;
};

// The type in which values of two types are compared.
Oid common_type(Oid left, Oid right) {
  if (left == right) return left;
  const Oid common = pg::call([&] {
    return select_common_type(nullptr, lappend(lappend(NIL, parameter(0, left)), parameter(1, right)), "compared",
                              nullptr);
  });
  return common == FLOAT4OID ? FLOAT8OID : common;  // as SQL's operators have it: real is too narrow for integers
}

// An operand that is `change` of another's value, and is missing where that is.
template <typename Change>
Operand derived(Operand from, pg::Column type, Change change) {
  return {std::move(type), [evaluate = std::move(from.evaluate), change](const ComparedRecords& records) {
            const Outcome outcome = evaluate(records);
            return outcome.missing != 0 ? outcome : change(outcome.value);
          }};
}

Outcome outcome_of(pg::Value value) { return value ? Outcome{*value} : Outcome{0, Outcome::current_missing}; }

class OperandCompiler {
 public:
  explicit OperandCompiler(RuleContext& context) : context_(context) {}

  // Literals take their type from the other side.
  std::pair<Operand, Operand> both(const Expression& operation) {
    const bool is_equality = operation.kind == ExpressionKind::equal || operation.kind == ExpressionKind::not_equal;
    const Expression& left = operation.operands[0];
    const Expression& right = operation.operands[1];
    const bool left_follows = left.is_literal() && (!right.is_literal() || left.kind == ExpressionKind::text);
    Operand leader = compile(left_follows ? right : left);
    const Expression& other = left_follows ? left : right;
    Operand follower = other.is_literal()
                           ? constant(other, type_meeting(other, leader.type.type, operation), is_equality)
                           : compile(other);
    if (left_follows) return {std::move(follower), std::move(leader)};
    return {std::move(leader), std::move(follower)};
  }

  Operand cast(Operand from, Oid type) {
    if (from.type.type == type) return from;
    if (is_integer(from.type.type) && type == INT8OID) {
      const pg::ValueOrder narrow(from.type);
      return derived(std::move(from), type_of(type),
                     [narrow](Datum value) { return Outcome{Int64GetDatum(narrow.integer(value))}; });
    }
    const Operation operation = Operation::cast(from.type.type, type);
    return derived(std::move(from), type_of(type), [operation](Datum value) { return outcome_of(operation(value)); });
  }

 private:
  Operand compile(const Expression& expression) {
    switch (expression.kind) {
      case ExpressionKind::current_column:
        return column(expression, &ComparedRecords::current, Outcome::current_missing);
      case ExpressionKind::best_column:
        return column(expression, &ComparedRecords::best, Outcome::best_missing);
      case ExpressionKind::size_of:
        return size_of(expression.operands[0]);
      case ExpressionKind::trim:
        return trim(compile(expression.operands[0]));
      case ExpressionKind::arithmetic:
        return arithmetic(expression);
      default:
        return constant(expression, own_type(expression), false);
    }
  }

  Operand column(const Expression& expression, const pg::RowView* ComparedRecords::*record, uint8_t missing) {
    const Subject subject(context_.columns, context_.find({expression.text, expression.at}));
    pg::Column type = subject.column();
    type.type = pg::base_type(type.type);
    return {type, [subject, record, missing](const ComparedRecords& records) {
              const pg::RowView row = *(records.*record);
              return Outcome{subject.of(row), subject.is_in(row) ? uint8_t{0} : missing};
            }};
  }

  Operand size_of(const Expression& argument) {
    const bool trims = argument.kind == ExpressionKind::trim;
    Operand text = compile(trims ? argument.operands[0] : argument);
    return {type_of(INT8OID), [print = pg::Printer(text.type.type), evaluate = std::move(text.evaluate),
                               trims](const ComparedRecords& records) {
              const Outcome outcome = evaluate(records);
              if (outcome.missing != 0) return Outcome{Int64GetDatum(0)};
              const std::string_view printed = print(outcome.value);
              return Outcome{Int64GetDatum(trims ? trimmed_length_of(printed) : length_of(printed))};
            }};
  }

  // Text keeps its type, so that citext still ignores case.
  Operand trim(Operand text) {
    const pg::Printer print(text.type.type);
    const bool is_like_text = text.type.is_text && pg::call([&] { return IsBinaryCoercible(text.type.type, TEXTOID); });
    pg::Column type = is_like_text ? text.type : type_of(TEXTOID);
    if (text.type.collation != InvalidOid) type.collation = text.type.collation;
    return derived(std::move(text), std::move(type),
                   [print](Datum value) { return Outcome{pg::make_text(pg::trimmed(print(value)))}; });
  }

  Operand arithmetic(const Expression& expression) {
    std::pair<Operand, Operand> sides = both(expression);
    Operand& left = sides.first;
    Operand& right = sides.second;
    // Integers are widened so that they do not overflow early; only days added to a date must be narrow.
    const Oid integer = left.type.type == DATEOID || right.type.type == DATEOID ? INT4OID : INT8OID;
    for (Operand* side : {&left, &right}) {
      if (is_integer(side->type.type)) *side = cast(std::move(*side), integer);
    }
    std::optional<Operation> operation;
    placed(expression.at, "Arithmetic takes numbers, dates, times and intervals.",
           [&] { operation = Operation::arithmetic(expression.text, left.type.type, right.type.type); });
    return {type_of(operation->type()), [operation = *operation, left = std::move(left.evaluate),
                                         right = std::move(right.evaluate)](const ComparedRecords& records) {
              const Outcome a = left(records);
              const Outcome b = right(records);
              const auto missing = static_cast<uint8_t>(a.missing | b.missing);
              return missing != 0 ? Outcome{0, missing} : outcome_of(operation(a.value, b.value));
            }};
  }

  RuleContext& context_;
};

Oid common_collation(Oid left, Oid right, size_t at) {
  if (left == right || right == InvalidOid) return left;
  if (left == InvalidOid || left == DEFAULT_COLLATION_OID) return right;
  if (right == DEFAULT_COLLATION_OID) return left;
  throw RuleError(at, sqlstate::datatype_mismatch, "the two sides have different collations",
                  "Compare columns of one collation.");
}

}  // namespace

std::pair<Operand, Operand> compile_sides(const Expression& comparison, RuleContext& context) {
  OperandCompiler compiler(context);
  std::pair<Operand, Operand> sides = compiler.both(comparison);
  Operand& left = sides.first;
  Operand& right = sides.second;
  const Oid collation = common_collation(left.type.collation, right.type.collation, comparison.at);
  placed(comparison.at, "Compare values of one kind. TRIM gives any value's text.", [&] {
    const Oid type = common_type(left.type.type, right.type.type);
    left = compiler.cast(std::move(left), type);
    right = compiler.cast(std::move(right), type);
  });
  left.type.collation = right.type.collation = collation;
  return sides;
}

}  // namespace er::survive

#include "survive/operation.h"

#include "pg/guard.h"

extern "C" {
#include <executor/executor.h>
#include <nodes/nodeFuncs.h>
#include <parser/parse_coerce.h>
#include <parser/parse_collate.h>
#include <parser/parse_oper.h>
}

namespace er::survive {
namespace {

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

}  // namespace

Operation::Operation(Node* expression) {
  pg::call([&] {
    assign_expr_collations(nullptr, expression);
    fix_opfuncids(expression);
    type_ = exprType(expression);
    state_ = ExecInitExpr(reinterpret_cast<Expr*>(expression), nullptr);
    context_ = CreateStandaloneExprContext();
    context_->ecxt_param_exec_vals = static_cast<ParamExecData*>(palloc0(2 * sizeof(ParamExecData)));
  });
}

Operation Operation::cast(Oid from, Oid to) {
  Node* expression = pg::call([&] {
    return coerce_to_target_type(nullptr, parameter(0, from), from, to, -1, COERCION_ASSIGNMENT, COERCE_IMPLICIT_CAST,
                                 -1);
  });
  if (expression == nullptr) {
    pg::call([&] {
      ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
              errmsg("types %s and %s cannot be compared", format_type_be(from), format_type_be(to)));
    });
  }
  return Operation(expression);
}

Operation Operation::arithmetic(const std::string& sign, Oid left, Oid right) {
  return Operation(pg::call([&] {
    List* name = lappend(lappend(NIL, makeString(pstrdup("pg_catalog"))), makeString(pstrdup(sign.c_str())));
    return reinterpret_cast<Node*>(
        make_op(make_parsestate(nullptr), name, parameter(0, left), parameter(1, right), nullptr, -1));
  }));
}

pg::Value Operation::operator()(Datum left, Datum right) const {
  context_->ecxt_param_exec_vals[0].value = left;
  context_->ecxt_param_exec_vals[1].value = right;
  bool is_null = false;
  const Datum result = pg::call([&] { return ExecEvalExpr(state_, context_, &is_null); });
  return is_null ? pg::Value() : result;
}

Oid common_type(Oid left, Oid right) {
  if (left == right) return left;
  const Oid common = pg::call([&] {
    return select_common_type(nullptr, lappend(lappend(NIL, parameter(0, left)), parameter(1, right)), "compared",
                              nullptr);
  });
  return common == FLOAT4OID ? FLOAT8OID : common;  // as SQL's operators have it: real is too narrow for integers
}

}  // namespace er::survive

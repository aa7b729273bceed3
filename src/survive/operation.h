// The server's own casts and arithmetic, looked up once.
#pragma once

#include <string>

#include "pg/value.h"

struct ExprContext;
struct ExprState;
struct Node;

namespace er::survive {

// It lives in the memory that is current when it is made.
class Operation {
 public:
  static Operation cast(Oid from, Oid to);

  // Only the built-in operators, so that no search path changes the result.
  static Operation arithmetic(const std::string& sign, Oid left, Oid right);

  Oid type() const { return type_; }

  // The result is in the current memory.
  pg::Value operator()(Datum left, Datum right = 0) const;

 private:
  explicit Operation(Node* expression);

  Oid type_;
  ExprState* state_;
  ExprContext* context_;
};

// The type in which values of two types are compared.
Oid common_type(Oid left, Oid right);

}  // namespace er::survive

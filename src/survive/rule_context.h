// What the parts of a set of rules share while they are compiled.
#pragma once

#include "pg/row.h"
#include "pg/value_order.h"
#include "survive/rule_syntax.h"
#include "survive/survivor.h"

namespace er::survive {

struct RuleContext {
  const pg::Columns& columns;
  const std::vector<bool>& targets;
  const KeepTrusted& keep_trusted;

  bool is_target(size_t column) const { return column < targets.size() && targets[column]; }

  // The position of a column. If there is none, the error suggests the nearest name.
  size_t find(const syntax::Name& name) const;
};

// Runs `work`. If the server refuses a literal or a type, the error points to position `at` of the rules.
void placed(size_t at, const char* hint, FunctionRef<void()> work);

// The literal as a value of the type, read as that type reads text.
Datum read_literal(const syntax::Expression& literal, Oid type);

}  // namespace er::survive

// What the parts of a set of rules share while they are compiled.
#pragma once

#include "pg/row.h"
#include "pg/value_order.h"
#include "survive/rule_syntax.h"

namespace er::survive {

struct Scope {
  const pg::Columns& columns;
  const std::vector<bool>& targets;
  bool has_trust;

  bool is_target(size_t column) const { return column < targets.size() && targets[column]; }

  // Fails with the nearest name.
  size_t find(const syntax::Name& name) const;
};

// Runs `work`, and gives what the server finds wrong with a literal or a type its place in the rules.
void placed(size_t at, const char* hint, FunctionRef<void()> work);

// The literal as a value of the type, read as that type reads text.
Datum read_literal(const syntax::Expression& literal, Oid type);

}  // namespace er::survive

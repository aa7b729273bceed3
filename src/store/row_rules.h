// How staging and publishing put their rows through the quality rules, without knowing them.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "pg/row.h"

namespace er::store {

// The row whose fault it is that another row is kept out.
struct RootCause {
  std::string source;
  std::string dataset;
  std::string key;
  std::string rule;
};

struct Finding {
  std::string rule;
  std::string message;
  bool rejects = false;
  bool may_mend = false;               // it depends on other rows, so each run looks again
  std::optional<RootCause> root = {};  // without one, the row is its own
};

// A row on its way through casts, cleansers and checks.
struct CheckedRow {
  bool is_rejected() const { return std::ranges::any_of(findings, &Finding::rejects); }

  pg::Row values;
  std::vector<Finding> findings;
  std::vector<size_t> pinned;  // the attributes that a steward has set, which no cleanser changes
  double confidence = 1;       // the share of its trust that warnings have left it
  int32_t parent_number = 0;   // of a child row's record, if a check has come across it
};

// What a batch holds of one record. The rows are laid out as the records are.
struct Versions {
  pg::RowView identity;             // has the source and the key
  CheckedRow* incoming = nullptr;   // from the source, or a reject that is tried again
  CheckedRow* rechecked = nullptr;  // the stored version, if it went through today's rules
  const pg::RowView* stored = nullptr;
  bool deletes = false;  // then neither of the two is given
};

class RowRules {
 public:
  virtual ~RowRules() = default;

  // Takes rows that begin with the columns that the rules were compiled for. New values go into the current memory.
  virtual void apply(std::span<CheckedRow* const> rows) = 0;
};

// A published column that is no attribute. It is computed from the record behind `attribute`'s value.
struct DerivedColumn {
  std::string name;  // its type is bigint
  size_t attribute;
  std::function<pg::Value(pg::RowView record)> value;
};

}  // namespace er::store

#pragma once

#include <string>
#include <vector>

#include "pg/row.h"

namespace er::pg {

// Writes values of one column as bytes that are the same just when the values count as equal: 1.0 as 1.00.
// The bytes hold no OID, so hashes of them survive a dump. Text inside another value compares as its type does.
class Canonical {
 public:
  enum class Text {
    exact,   // as the type compares it
    tidy,    // ignoring outer space and Unicode form
    folded,  // and letter case too
  };

  Canonical(const Column& column, Text text);

  // Self-delimiting, so that several values can follow each other.
  void append(std::string& out, Value value) const;

 private:
  enum class Form { bytes, text, numeric, float4, float8, interval, jsonb, array, range, multirange, row, printed };

  void append_content(std::string& out, Datum value) const;
  void append_text(std::string& out, Datum value) const;
  void append_array(std::string& out, Datum value) const;
  void append_range(std::string& out, Datum value) const;
  void append_row(std::string& out, Datum value) const;

  Column column_;
  Form form_ = Form::printed;
  bool trims_;
  bool folds_;
  bool collates_ = false;  // its collation takes some different texts for equal
  Printer print_;
  std::vector<Canonical> parts_;  // for the elements, the bounds or each field
};

}  // namespace er::pg

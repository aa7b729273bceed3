#pragma once

#include <memory>
#include <string>

#include "pg/expression.h"

namespace er::pg {

// As the server reads a literal of that type.
Datum value_from_text(Oid type, const std::string& text);

// Turns values of one type into another, and raises an error wherever that would misread or lose something.
class Cast {
 public:
  // Fails if no value of `from` could become a `to`.
  Cast(const Column& from, Column to);

  // For an argument that is cast with another role's rights. A cast from a type that users made would run its maker's
  // code, so such a value goes through its text.
  static Cast of_argument(Oid from, Column to);

  bool can_fail() const { return parses_ || to_wide_ || narrow_; }

  // In the current memory. Text is read by the current DateStyle.
  Value operator()(Datum value);

  // Must follow an error that was survived.
  void recover();

 private:
  Datum read(const std::string& text);
  Datum parse(std::string_view text);
  void check_spelling(std::string_view text, Datum parsed) const;
  [[noreturn]] void refuse_as_cut(std::string_view text) const;

  Column to_;
  Oid base_type_;
  Oid parsed_type_ = InvalidOid;
  bool parses_ = false;
  bool trims_ = false;
  bool may_read_clock_ = false;
  bool doubts_point_ = false;  // the type has too few decimals for the spellings that check_spelling refuses
  Printer print_;
  FmgrInfo input_{};
  Oid input_parameter_ = InvalidOid;
  std::unique_ptr<Expressions> to_wide_;
  std::unique_ptr<Expressions> narrow_;
  std::unique_ptr<Expressions> is_whole_;
};

}  // namespace er::pg

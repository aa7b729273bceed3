// A type's own order and equality, under a collation.
#pragma once

#include <optional>
#include <string_view>

#include "pg/row.h"

namespace er::pg {

template <typename T>
int three_way(const T& a, const T& b) {
  return static_cast<int>(b < a) - static_cast<int>(a < b);
}

// It compares the `key` of values. It lives in the memory that is current when it is made.
class ValueOrder {
 public:
  enum class Form {
    integer,   // whole numbers, dates, times and booleans
    bytes,     // ordered as their bytes are
    collated,  // text that is equal only where its bytes are, but has an order of its own
    other,
  };

  explicit ValueOrder(const Column& column);

  // The value, detoasted; or its text if the type has no order. It may be allocated in the current memory.
  Datum key(Datum value) const {
    if (printer_) return text_of(value);
    return length_ == -1 ? detoasted(value) : value;
  }

  int compare(Datum a, Datum b) const { return form_ == Form::collated ? by_function(a, b) : gather(a, b); }

  // An order that brings equal values together, and may be cheaper than the true one.
  int gather(Datum a, Datum b) const {
    if (form_ == Form::integer) return three_way(integer(a), integer(b));
    return form_ == Form::other ? by_function(a, b) : bytes(a).compare(bytes(b));
  }

  bool equal(Datum a, Datum b) const {
    if (form_ == Form::integer) return integer(a) == integer(b);
    return form_ == Form::other ? by_function(a, b) == 0 : bytes(a) == bytes(b);
  }

  Form form() const { return form_; }
  bool is_by_text() const { return printer_.has_value(); }

  int64_t integer(Datum key) const { return static_cast<int64_t>(key << unused_bits_) >> unused_bits_; }
  std::string_view bytes(Datum key) const {
    return length_ == -1 ? view_of(key) : std::string_view(DatumGetPointer(key), length_);
  }

 private:
  Datum text_of(Datum value) const;
  int by_function(Datum a, Datum b) const;

  Form form_ = Form::other;
  int16 length_;
  int unused_bits_ = 0;
  Oid collation_;
  mutable FmgrInfo function_{};
  std::optional<Printer> printer_;
};

}  // namespace er::pg

#include "pg/cast.h"

#include "pg/clock.h"

#include <array>

extern "C" {
#include <access/transam.h>
#include <parser/parse_coerce.h>
}

namespace er::pg {
namespace {

// The type through which a value passes so that rounding shows: 1.5 for an integer, 10:30 for a date.
Oid wide_type_for(Oid type, int32 typmod) {
  if (type == INT2OID || type == INT4OID || type == INT8OID || (type == NUMERICOID && typmod >= 0)) return NUMERICOID;
  return type == DATEOID ? TIMESTAMPOID : InvalidOid;
}

bool is_assignable(Oid from, Oid to) {
  return call([&] { return can_coerce_type(1, &from, &to, COERCION_ASSIGNMENT); });
}

std::unique_ptr<Expressions> assignment(Oid from, const Column& to) {
  const std::array columns{Column::of("value", from)};
  return std::make_unique<Expressions>("value", columns, Expressions::Options{.argument = "a cast", .assigned = &to});
}

RowView row_of(const Datum& value) {
  static constexpr bool is_null = false;
  return {&value, &is_null};
}

[[noreturn]] void refuse(const std::string& message, const char* hint) {
  call([&] { ereport(ERROR, errcode(ERRCODE_DATA_EXCEPTION), errmsg("%s", message.c_str()), errhint("%s", hint)); });
  pg_unreachable();
}

bool spells_year(std::string_view text, int year) {
  std::string digits = std::to_string(year > 0 ? year : 1 - year);
  digits.insert(0, 4 - std::min<size_t>(4, digits.size()), '0');
  for (size_t at = text.find(digits); at != std::string_view::npos; at = text.find(digits, at + 1)) {
    const size_t run = std::min(text.find_first_not_of("0123456789", at), text.size()) - at;
    const bool starts_run = at == 0 || text[at - 1] < '0' || text[at - 1] > '9';
    if (starts_run && (run == digits.size() || run >= 8)) return true;
  }
  return false;
}

bool has_other_zone(std::string_view text, Datum timestamp) {
  if (text.find_first_not_of("0123456789:.", text.find(':')) == std::string_view::npos) return false;
  const std::string terminated(text);
  return call([&] {
    return DirectFunctionCall3(timestamptz_in, CStringGetDatum(terminated.c_str()), InvalidOid, Int32GetDatum(-1)) !=
           DirectFunctionCall1(timestamp_timestamptz, timestamp);
  });
}

int decimals_of(int32 numeric_typmod) { return (((numeric_typmod - VARHDRSZ) & 0x7ff) ^ 0x400) - 0x400; }

// As "1.000" does in much of Europe.
bool may_group_thousands(std::string_view number) {
  if (number.starts_with('-') || number.starts_with('+')) number.remove_prefix(1);
  const size_t point = number.find('.');
  return point >= 1 && point <= 3 && number.size() == point + 4 && number[0] != '0' &&
         number.find_first_of("eE") == std::string_view::npos;
}

// As a spreadsheet shows a long number: "1.23457E+11".
bool is_abbreviated(std::string_view number) {
  const size_t point = number.find('.');
  const size_t exponent = number.find("E+");
  return point < exponent && exponent != std::string_view::npos &&
         std::strtoul(std::string(number.substr(exponent + 2)).c_str(), nullptr, 10) >= exponent - point;
}

// Those after the point, without the zeros at their end.
size_t decimals_in(std::string_view number) {
  const size_t point = number.rfind('.');
  const size_t last = number.find_last_of("123456789");
  return point < last && last != std::string_view::npos ? last - point : 0;
}

}  // namespace

Datum value_from_text(Oid type, const std::string& text) {
  return call([&] {
    Oid function = InvalidOid;
    Oid parameter = InvalidOid;
    getTypeInputInfo(type, &function, &parameter);
    return OidInputFunctionCall(function, const_cast<char*>(text.c_str()), parameter, -1);
  });
}

Cast::Cast(const Column& from, Column to) : to_(std::move(to)), print_(from.type) {
  int32 typmod = to_.typmod;
  base_type_ = call([&] { return getBaseTypeAndTypmod(to_.type, &typmod); });
  if (from.type == to_.type && (to_.typmod < 0 || to_.typmod == from.typmod)) return;

  const Oid from_base = base_type(from.type);
  const Oid wide = wide_type_for(base_type_, typmod);
  Oid current = from.type;
  if (from.is_text || to_.is_text || call([&] { return type_is_enum(from_base); })) {
    parses_ = true;
    trims_ = !to_.is_text;
    doubts_point_ = wide == NUMERICOID && from.is_text && (base_type_ != NUMERICOID || decimals_of(typmod) < 3);
    current = parsed_type_ = OidIsValid(wide) ? wide : base_type_;
    may_read_clock_ = holds_times(parsed_type_);
    call([&] {
      Oid function = InvalidOid;
      getTypeInputInfo(parsed_type_, &function, &input_parameter_);
      fmgr_info(function, &input_);
    });
  } else if (!is_assignable(from.type, to_.type)) {
    throw Error(sqlstate::datatype_mismatch,
                concat("a value of type ", type_name(from.type), " cannot become ", quoted_name(to_.name), " of type ",
                       type_name(to_.type, to_.typmod)),
                "Convert it with an expression, such as a source's mapping.");
  }
  if (OidIsValid(wide) && is_assignable(current, wide)) {
    if (current != wide) to_wide_ = assignment(current, Column::of({}, wide));
    current = wide;
    const std::array columns{Column::of("value", wide)};
    is_whole_ = Expressions::condition(concat("value OPERATOR(pg_catalog.=) value::", type_name(base_type_, typmod)),
                                       columns, "a cast");
  }
  if (current != to_.type || to_.typmod >= 0) narrow_ = assignment(current, to_);
}

Cast Cast::of_argument(Oid from, Column to) {
  Column given = Column::of({}, from);
  given.is_text = given.is_text || from >= FirstNormalObjectId;
  return {given, std::move(to)};
}

Value Cast::operator()(Datum value) {
  Value result = parses_ ? parse(print_(value)) : value;
  if (to_wide_) result = to_wide_->evaluate(0, row_of(*result));
  if (!result || !narrow_) return result;
  if (is_whole_ && !is_whole_->holds(row_of(*result))) refuse_as_cut(print_(value));
  return narrow_->evaluate(0, row_of(*result));
}

void Cast::refuse_as_cut(std::string_view text) const {
  refuse(concat(quoted_name(text), " would be cut short as type ", type_name(to_.type, to_.typmod)),
         "Shorten it in the mapping, or give the attribute a wider type.");
}

Datum Cast::read(const std::string& text) {
  try {
    return call([&] { return InputFunctionCall(&input_, const_cast<char*>(text.c_str()), input_parameter_, -1); });
  } catch (const ServerError& error) {
    // The user never chose the wider type, so the text is read again to get an error that names the attribute's own.
    if (parsed_type_ != base_type_ && ERRCODE_TO_CATEGORY(error.data().sqlerrcode) == ERRCODE_DATA_EXCEPTION)
      value_from_text(base_type_, text);
    throw;
  }
}

Datum Cast::parse(std::string_view text) {
  if (parsed_type_ == TEXTOID || parsed_type_ == VARCHAROID) return make_text(text);
  const std::string terminated(trims_ ? trimmed(text) : text);
  const Datum parsed = read(terminated);
  check_spelling(terminated, parsed);
  return parsed;
}

// The server accepts some spellings that it can only guess at.
void Cast::check_spelling(std::string_view text, Datum parsed) const {
  if (parsed_type_ == MONEYOID && text.find(',') != std::string_view::npos && Printer(MONEYOID)(parsed) != text) {
    refuse(concat("the comma in ", quoted_name(text), " is ambiguous"),
           "Convert it in the mapping, as with to_number.");
  }
  if (parsed_type_ == MONEYOID && decimals_in(text) > decimals_in(Printer(MONEYOID)(parsed))) refuse_as_cut(text);
  if (may_read_clock_ && names_a_moving_time(text))
    refuse(concat(quoted_name(text), " depends on when it is read"), "Give the date or time itself.");
  if (parsed_type_ == NAMEOID && text.size() >= NAMEDATALEN) refuse_as_cut(text);
  if (parsed_type_ == CHAROID && Printer(CHAROID)(parsed) != text) refuse_as_cut(text);
  if (doubts_point_ && may_group_thousands(text)) {
    refuse(concat("the point in ", quoted_name(text), " is ambiguous"),
           "If it groups thousands, take it out in the mapping; if not, cast the value there.");
  }
  if (doubts_point_ && is_abbreviated(text)) {
    refuse(concat(quoted_name(text), " has lost its last digits"),
           "Export the column as text, with all of its digits.");
  }
  if (parsed_type_ != TIMESTAMPOID && parsed_type_ != TIMESTAMPTZOID) return;
  if (base_type_ == TIMESTAMPOID && has_other_zone(text, parsed)) {
    refuse(concat(quoted_name(text), " would lose its time zone as type timestamp"),
           "Give the attribute the type timestamptz, or convert it in the mapping.");
  }
  pg_tm parts{};
  fsec_t fraction = 0;
  const Timestamp time = DatumGetTimestamp(parsed);
  if (TIMESTAMP_NOT_FINITE(time) || timestamp2tm(time, nullptr, &parts, &fraction, nullptr, nullptr) != 0) return;
  const int neighbour = parts.tm_year + (parts.tm_mon == 1 ? -1 : 1);  // a time zone can cross New Year
  if (spells_year(text, parts.tm_year) || (parsed_type_ == TIMESTAMPTZOID && spells_year(text, neighbour))) return;
  refuse(concat(quoted_name(text), " has no year of four digits"),
         R"(Add the century in the mapping, as in regexp_replace(born, '/(\d\d)$', '/19\1') AS born.)");
}

void Cast::recover() {
  for (const auto* step : {&to_wide_, &narrow_, &is_whole_}) {
    if (*step) (*step)->recover();
  }
}

}  // namespace er::pg

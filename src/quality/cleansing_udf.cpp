#include "quality/cleansing.h"

#include "pg/arguments.h"

namespace er::quality {
namespace {

template <typename Function>
Datum cleanse(FunctionCallInfo call, Function function) {
  const pg::Value text = pg::Arguments(call)[0];
  const std::string result = text ? function(pg::to_utf8(pg::view_of(*text))) : "";
  call->isnull = result.empty();
  return result.empty() ? 0 : pg::make_text(pg::from_utf8(result));
}

}  // namespace

ER_FUNCTION(er_clean_space) { return cleanse(fcinfo, clean_space); }
ER_FUNCTION(er_fold) { return cleanse(fcinfo, fold); }
ER_FUNCTION(er_digits) { return cleanse(fcinfo, digits); }
ER_FUNCTION(er_clean_email) { return cleanse(fcinfo, clean_email); }

ER_FUNCTION(er_clean_phone) {
  constexpr int greatest_code = 999;
  const std::optional<int> code = PG_ARGISNULL(1) ? std::nullopt : std::optional(PG_GETARG_INT32(1));
  if (code && (*code < 1 || *code > greatest_code)) {
    throw Error(sqlstate::invalid_parameter_value, concat(*code, " is not a country calling code"),
                "Give the number that follows the plus, such as 44 for the United Kingdom.");
  }
  return cleanse(fcinfo, [&](std::string_view text) { return clean_phone(text, code); });
}

}  // namespace er::quality

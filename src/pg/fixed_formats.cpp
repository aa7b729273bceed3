#include "pg/fixed_formats.h"

#include "pg/guard.h"

extern "C" {
#include <utils/bytea.h>
#include <utils/float.h>
}

namespace er::pg {
namespace {

auto formats() { return std::tie(DateStyle, IntervalStyle, extra_float_digits, bytea_output, session_timezone); }

}  // namespace

FixedFormats::FixedFormats() : saved_(formats()) {
  static pg_tz* const utc = call([] { return pg_tzset("GMT"); });  // the one zone that needs no file
  formats() = std::tuple(USE_ISO_DATES, INTSTYLE_POSTGRES, 1, BYTEA_OUTPUT_HEX, utc);
}

FixedFormats::~FixedFormats() { formats() = saved_; }

}  // namespace er::pg

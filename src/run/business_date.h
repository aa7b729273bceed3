#pragma once

#include "pg/arguments.h"
#include "run/batch_shell.h"

namespace er::run {

// Sets the batch's as_of from an argument of any date, time or text type. A value without a time zone is in UTC,
// whatever the caller's is. NULL keeps the date in effect.
void set_business_date(OpenBatch& open, const pg::Arguments& arguments, size_t position);

}  // namespace er::run

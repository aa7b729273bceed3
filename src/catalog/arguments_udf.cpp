// What the procedures' checks of their arguments share with the C++ code.
#include "base/text.h"
#include "pg/arguments.h"
#include "pg/names.h"

namespace er::catalog {

ER_FUNCTION(er_suggest) {
  const pg::Arguments arguments(fcinfo);
  return pg::make_text(suggest(arguments.text(0), pg::strings_of(arguments.required(1)), arguments.text(2)));
}

ER_FUNCTION(er_parse_names) {
  const pg::Arguments arguments(fcinfo);
  return pg::make_array(pg::parse_names(arguments.text(0), arguments.text(1)));
}

}  // namespace er::catalog

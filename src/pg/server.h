// The server's headers that nearly every server-facing file needs. Include it after all standard and library
// headers, whose names its macros would otherwise rewrite.
#pragma once

#include <algorithm>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

extern "C" {
#include <postgres.h>

#include <access/htup_details.h>
#include <catalog/pg_collation.h>
#include <catalog/pg_type.h>
#include <executor/tuptable.h>
#include <fmgr.h>
#include <miscadmin.h>
#include <utils/builtins.h>
#include <utils/lsyscache.h>
#include <utils/memutils.h>
#if PG_VERSION_NUM >= 160000
#include <varatt.h>
#endif
}

// Before version 16 it is empty, and the library hides its symbols.
#undef PGDLLEXPORT
#define PGDLLEXPORT __attribute__((visibility("default")))

// The server renames these, which would break library headers that come after it.
#undef dgettext
#undef dngettext
#undef gettext
#undef ngettext
#undef snprintf
#undef vsnprintf

// The server's headers that many server-facing files need. Include it after all standard and library
// headers, whose names its macros would otherwise rewrite.
#pragma once

#include <algorithm>
#include <boost/core/noncopyable.hpp>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

extern "C" {
#include <postgres.h>

#include <access/htup_details.h>
#include <access/table.h>
#include <access/xact.h>
#include <catalog/namespace.h>
#include <catalog/pg_collation.h>
#include <catalog/pg_type.h>
#include <executor/tuptable.h>
#include <fmgr.h>
#include <miscadmin.h>
#include <utils/acl.h>
#include <utils/builtins.h>
#include <utils/lsyscache.h>
#include <utils/memutils.h>
#include <utils/rel.h>
#include <utils/snapmgr.h>
#include <utils/syscache.h>
#include <utils/timestamp.h>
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

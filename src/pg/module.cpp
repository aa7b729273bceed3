#include "pg/module.h"

#include <array>

#include "base/interrupt.h"
#include "base/thread.h"
#include "base/unicode.h"
#include "pg/guard.h"
#include "pg/settings.h"
#include "pg/snapshot.h"

extern "C" {
#include <catalog/objectaddress.h>
#include <catalog/pg_extension.h>
#include <commands/extension.h>
#include <pgtime.h>
}

namespace {

// The main thread's stack grows on demand, and the process is killed if the address space is full by then. The server
// keeps more than this free beyond max_stack_depth.
[[gnu::noinline]] void grow_stack() {
  std::array<volatile char, size_t{256} << 10> room;
  room.front() = 0;
}

}  // namespace

void er::pg::require_updated_extension() {
  const std::string_view installed = call([] {
    Relation extensions = table_open(ExtensionRelationId, AccessShareLock);
    HeapTuple row =
        get_catalog_object_by_oid(extensions, Anum_pg_extension_oid, get_extension_oid("er_extension", false));
    if (row == nullptr) elog(ERROR, "extension \"er_extension\" was dropped");
    bool is_null = false;
    const Datum version = heap_getattr(row, Anum_pg_extension_extversion, RelationGetDescr(extensions), &is_null);
    table_close(extensions, AccessShareLock);
    return TextDatumGetCString(version);
  });
  if (installed == ER_VERSION) return;
  throw Error(sqlstate::object_not_in_prerequisite_state,
              concat("this database has version ", installed,
                     " of er_extension, but the loaded library is version " ER_VERSION),
              "Run ALTER EXTENSION er_extension UPDATE. If that has been done, connect again.");
}

extern "C" {

PG_MODULE_MAGIC;

// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming): the server looks for this name
PGDLLEXPORT void _PG_init() {
  er::interrupt_source = {&InterruptPending, [] { er::pg::call([] { CHECK_FOR_INTERRUPTS(); }); }};
  er::pg::define_settings();
  er::pg::install_snapshot_check();

  // These would fail badly if they were first needed when memory has run out.
  grow_stack();
  er::prepare_to_throw();
  er::load_normal_forms();
  pg_tzset("UTC");
}
}

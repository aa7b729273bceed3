#include "base/interrupt.h"
#include "pg/guard.h"
#include "pg/settings.h"

extern "C" {

PG_MODULE_MAGIC;

// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming): the server looks for this name
PGDLLEXPORT void _PG_init() {
  er::interrupt_source = {&InterruptPending, [] { er::pg::call([] { CHECK_FOR_INTERRUPTS(); }); }};
  er::pg::define_settings();
}
}

#include "run/session.h"

#include <array>
#include <set>

#include "pg/extension_settings.h"
#include "run/entity_lock.h"

extern "C" {
#include <tcop/utility.h>
}

namespace er::run {
namespace {

// The entities that this session is in the middle of changing.
std::set<Oid> open_entities;

void migrate(catalog::Entity& entity) {
  const int64_t stored = entity.stored_format();
  if (stored >= catalog::format_version) return;
  entity.execute("CALL er_internal.migrate($1, $2)", {stored, catalog::format_version});
  entity.forget_config();
}

}  // namespace

Locking Locking::of(Datum interval) {
  constexpr double longest_seconds = 1e9;
  const Interval* given = DatumGetIntervalP(interval);
  const double days = static_cast<double>(given->month) * DAYS_PER_MONTH + given->day;
  const double seconds =
      std::clamp(days * SECS_PER_DAY + static_cast<double>(given->time) / USECS_PER_SEC, 0.0, longest_seconds);
  return {.limit = std::chrono::ceil<std::chrono::milliseconds>(std::chrono::duration<double>(seconds))};
}

Session::Session(const std::string& entity, catalog::Access needed, Locking locking) {
  using enum Locking::Mode;
  check_access(entity_.emplace(entity), needed);
  if (locking.mode == takes_lock) {
    pg::call([] { PreventCommandIfReadOnly("a change of an entity"); });
    // The entity may have been changed, or dropped and made again, while this waited.
    for (Oid locked = InvalidOid; locked != entity_->marker(); check_access(entity_.emplace(entity), needed)) {
      locked = entity_->marker();
      take_lock(*entity_, locking.limit);
    }
    if (open_entities.contains(entity_->marker())) {
      throw Error(sqlstate::object_not_in_prerequisite_state,
                  concat("entity ", quoted_name(entity), " is in the middle of a batch"),
                  "A hook or trigger cannot change the entity whose batch has called it.");
    }
  } else if (locking.mode == only_reads) {
    entity_->forget_config();
    entity_->read_under(GetActiveSnapshot());
  }
  become_owner();
  if (locking.mode == takes_lock) migrate(*entity_);
  follow_search_path();
  pg::pin_extension_settings(*settings_);
  if (locking.mode != only_reads) open_entities.insert(marked_open_ = entity_->marker());
}

// As REFRESH MATERIALIZED VIEW does. Restricted mode keeps the owner's code from leaving anything behind that would
// run with the caller's rights, such as a deferred trigger. That could also undo a SET ROLE, so only an owner who
// has logged in needs no such protection.
void Session::become_owner() {
  GetUserIdAndSecContext(&caller_, &caller_context_);
  const std::array roles{caller_, GetOuterUserId(), GetSessionUserId(), GetAuthenticatedUserId()};
  const bool is_owner = std::ranges::all_of(roles, [&](Oid role) { return role == entity_->owner(); });
  SetUserIdAndSecContext(entity_->owner(), caller_context_ | SECURITY_LOCAL_USERID_CHANGE |
                                               (is_owner ? 0 : SECURITY_RESTRICTED_OPERATION));
  settings_.emplace();
  settings_->pin_formats();
  settings_->set("default_text_search_config", "pg_catalog.english");
  settings_->set("gin_fuzzy_search_limit", "0");
  settings_->set("lc_messages", "C");  // rejects store the server's messages
  settings_->set("row_security", "on");
  settings_->set("jit", "off");
#ifdef USE_LZ4
  settings_->set("default_toast_compression", "lz4");  // with pglz, compressing is most of the work on long values
#endif
}

void Session::follow_search_path() { settings_->set("search_path", entity_->users_search_path()); }

Session::~Session() {
  open_entities.erase(marked_open_);
  settings_.reset();
  SetUserIdAndSecContext(caller_, caller_context_);
}

}  // namespace er::run

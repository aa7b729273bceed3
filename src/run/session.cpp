#include "run/session.h"

#include <array>
#include <climits>
#include <set>

#include "pg/names.h"

extern "C" {
#include <access/xact.h>
#include <catalog/pg_namespace.h>
#include <storage/lock.h>
#include <tcop/utility.h>
#include <utils/acl.h>
#include <utils/inval.h>
#include <utils/lsyscache.h>
#include <utils/snapmgr.h>
#include <utils/timestamp.h>
}

namespace er::run {
namespace {

constexpr std::array<const char*, 4> level_names{"reader", "steward", "operator", "owner"};

// Users' advisory locks have 1 or 2 here, so none of them can be this lock. er.progress knows the number too.
constexpr uint16 lock_kind = 0x4552;

// The entities that this session is in the middle of changing.
std::set<Oid> open_entities;

bool may_use_schema(Oid schema, Oid role) {
#if PG_VERSION_NUM >= 160000
  return object_aclcheck(NamespaceRelationId, schema, role, ACL_USAGE) == ACLCHECK_OK;
#else
  return pg_namespace_aclcheck(schema, role, ACL_USAGE) == ACLCHECK_OK;
#endif
}

void check_access(const store::Entity& entity, Access needed) {
  if (has_access(entity, needed)) return;
  const std::string level(level_names.at(static_cast<size_t>(needed)));
  throw Error(sqlstate::insufficient_privilege, concat("permission denied for entity ", quoted_name(entity.name())),
              needed == Access::owner
                  ? "Only its owner may do this."
                  : concat("Its owner can allow this with er.grant_access and the level '", level, "'."));
}

[[noreturn]] void fail_as_busy(const store::Entity& entity) {
  std::string holder = "another session";
  pg::LocalSettings settings;
  settings.set("search_path", "pg_catalog, pg_temp");  // this is still the caller, who must meet nothing of the owner's
  pg::execute("SELECT er_internal.describe_lock_holder($1)", {{OIDOID, ObjectIdGetDatum(entity.marker())}},
              [&](pg::RowView row) { holder = row[0] ? row.text(0) : holder; });
  throw Error(sqlstate::lock_not_available,
              concat("entity ", quoted_name(entity.name()), " is being changed by ", holder),
              "Call again when that has finished, or pass wait => '10 min' to queue behind it.");
}

// In the server's queue, so that waiters take turns, show in pg_blocking_pids, and have their deadlocks found.
bool acquire(const LOCKTAG& tag, std::optional<std::chrono::milliseconds> limit) {
  const auto request = [&](bool waits) {
    return pg::call([&] { return LockAcquire(&tag, ExclusiveLock, false, !waits); }) != LOCKACQUIRE_NOT_AVAIL;
  };
  if (request(!limit)) return true;
  if (!limit || limit->count() == 0) return false;
  try {
    pg::in_subtransaction([&] {
      pg::LocalSettings settings;
      settings.set("lock_timeout", concat(limit->count() < INT_MAX ? limit->count() : 0));
      request(true);
    });
    return true;
  } catch (const pg::ServerError& error) {
    if (error.data().sqlerrcode != ERRCODE_LOCK_NOT_AVAILABLE) throw;
    return false;
  }
}

LOCKTAG tag_of(Oid marker) {
  LOCKTAG tag;
  SET_LOCKTAG_ADVISORY(tag, MyDatabaseId, marker, 0, lock_kind);
  return tag;
}

void take_lock(const store::Entity& entity, std::optional<std::chrono::milliseconds> limit) {
  if (!acquire(tag_of(entity.marker()), limit)) fail_as_busy(entity);
  pg::call([] { AcceptInvalidationMessages(); });
}

void migrate(store::Entity& entity) {
  const int64_t stored = entity.stored_format();
  if (stored >= store::Entity::format_version) return;
  entity.execute("CALL er_internal.migrate($1, $2)", {stored, store::Entity::format_version});
  entity.forget_config();
}

}  // namespace

// src/run/access.sql says how levels are granted.
bool has_access(const store::Entity& entity, Access needed) {
  const Oid caller = GetUserId();
  return pg::call([&] {
    if (has_privs_of_role(caller, entity.owner())) return true;
    const Oid levels = get_relname_relid("er_access", entity.schema());
    if (!may_use_schema(entity.schema(), caller)) return false;
    for (auto level = static_cast<size_t>(needed); level < static_cast<size_t>(Access::owner); ++level) {
      const AttrNumber column = get_attnum(levels, level_names[level]);
      if (column > 0 && pg_attribute_aclcheck(levels, column, caller, ACL_REFERENCES) == ACLCHECK_OK) return true;
    }
    return false;
  });
}

Patience Patience::of(Datum interval) {
  constexpr double longest_seconds = 1e9;
  const Interval* given = DatumGetIntervalP(interval);
  const double days = static_cast<double>(given->month) * DAYS_PER_MONTH + given->day;
  const double seconds =
      std::clamp(days * SECS_PER_DAY + static_cast<double>(given->time) / USECS_PER_SEC, 0.0, longest_seconds);
  return {.limit = std::chrono::ceil<std::chrono::milliseconds>(std::chrono::duration<double>(seconds))};
}

Session::Session(const std::string& entity, Access needed, Patience patience) {
  check_access(entity_.emplace(entity), needed);
  if (patience.locks) {
    pg::call([] { PreventCommandIfReadOnly("a change of an entity"); });
    // The entity may have been changed, or dropped and made again, while this waited.
    for (Oid locked = InvalidOid; locked != entity_->marker(); check_access(entity_.emplace(entity), needed)) {
      locked = entity_->marker();
      take_lock(*entity_, patience.limit);
    }
    if (open_entities.contains(entity_->marker())) {
      throw Error(sqlstate::object_not_in_prerequisite_state,
                  concat("entity ", quoted_name(entity), " is in the middle of a batch"),
                  "A hook or trigger cannot change the entity whose batch has called it.");
    }
  } else if (patience.only_reads) {
    entity_->forget_config();
    entity_->read_under(GetActiveSnapshot());
  }
  become_owner();
  if (patience.locks) migrate(*entity_);
  follow_search_path();
  if (!patience.only_reads) open_entities.insert(marked_open_ = entity_->marker());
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

LastingLock::LastingLock(const store::Entity& entity) : marker_(entity.marker()) {
  const LOCKTAG tag = tag_of(marker_);
  pg::call([&] { LockAcquire(&tag, ExclusiveLock, true, false); });
}

// No abort would release it, and releasing cannot fail.
LastingLock::~LastingLock() {
  const LOCKTAG tag = tag_of(marker_);
  LockRelease(&tag, ExclusiveLock, true);
}

}  // namespace er::run

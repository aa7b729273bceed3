#include "run/entity_lock.h"

#include <climits>

#include "pg/settings.h"

extern "C" {
#include <storage/lock.h>
#include <utils/inval.h>
}

namespace er::run {
namespace {

// Users' advisory locks have 1 or 2 here, so none of them can be this lock. er.progress knows the number too.
constexpr uint16 lock_kind = 0x4552;

[[noreturn]] void fail_as_busy(const catalog::Entity& entity) {
  std::string holder = "another session";
  // This runs with the caller's rights, so no name may resolve to something that the owner has made.
  const pg::LocalSettings setting("search_path", "pg_catalog, pg_temp");
  pg::execute("SELECT er_internal.describe_lock_holder($1)", {{OIDOID, ObjectIdGetDatum(entity.marker())}}, {TEXTOID},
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
      const pg::LocalSettings setting("lock_timeout", concat(limit->count() < INT_MAX ? limit->count() : 0));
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

}  // namespace

void take_lock(const catalog::Entity& entity, std::optional<std::chrono::milliseconds> limit) {
  if (!acquire(tag_of(entity.marker()), limit)) fail_as_busy(entity);
  pg::call([] { AcceptInvalidationMessages(); });
}

LastingLock::LastingLock(const catalog::Entity& entity) : marker_(entity.marker()) {
  const LOCKTAG tag = tag_of(marker_);
  pg::call([&] { LockAcquire(&tag, ExclusiveLock, true, false); });
}

// No abort would release it, and releasing cannot fail.
LastingLock::~LastingLock() {
  const LOCKTAG tag = tag_of(marker_);
  LockRelease(&tag, ExclusiveLock, true);
}

}  // namespace er::run

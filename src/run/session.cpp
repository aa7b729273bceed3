#include "run/session.h"

#include <array>
#include <set>

#include "pg/names.h"

extern "C" {
#include <access/xact.h>
#include <catalog/pg_namespace.h>
#include <pgstat.h>
#include <storage/latch.h>
#include <storage/lock.h>
#include <tcop/utility.h>
#include <utils/acl.h>
#include <utils/inval.h>
#include <utils/snapmgr.h>
#include <utils/timestamp.h>
}

namespace er::run {
namespace {

constexpr std::array<std::string_view, 4> level_names{"reader", "steward", "operator", "owner"};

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
  entity.execute("SELECT er_internal.describe_lock_holder($1)", {{OIDOID, ObjectIdGetDatum(entity.marker())}},
                 [&](pg::RowView row) { holder = row[0] ? row.text(0) : holder; });
  throw Error(sqlstate::lock_not_available,
              concat("entity ", quoted_name(entity.name()), " is being changed by ", holder),
              "Call again when that has finished, or pass wait => '10 min' to queue behind it.");
}

void lock(const store::Entity& entity, std::optional<std::chrono::microseconds> limit) {
  LOCKTAG tag;
  SET_LOCKTAG_ADVISORY(tag, MyDatabaseId, entity.marker(), 0, lock_kind);
  const auto deadline = std::chrono::steady_clock::now() + limit.value_or(std::chrono::microseconds(0));
  while (pg::call([&] { return LockAcquire(&tag, ExclusiveLock, false, limit.has_value()); }) ==
         LOCKACQUIRE_NOT_AVAIL) {
    if (std::chrono::steady_clock::now() >= deadline) fail_as_busy(entity);
    pg::call([] {
      constexpr long pause_ms = 10;
      WaitLatch(MyLatch, WL_LATCH_SET | WL_TIMEOUT | WL_EXIT_ON_PM_DEATH, pause_ms, PG_WAIT_EXTENSION);
      ResetLatch(MyLatch);
      CHECK_FOR_INTERRUPTS();
    });
  }
  pg::call([] { AcceptInvalidationMessages(); });
}

}  // namespace

bool has_access(const store::Entity& entity, Access needed) {
  const Oid caller = GetUserId();
  if (pg::call([&] { return has_privs_of_role(caller, entity.owner()); })) return true;
  const auto enough = std::span(level_names).subspan(static_cast<size_t>(needed));
  return needed != Access::owner && std::ranges::any_of(entity.config("er_access"), [&](const store::ConfigRow& grant) {
           const std::string name = grant.text("role_name");
           // A role that was dropped and made again under the same name has lost its use of the schema.
           return std::ranges::count(enough, grant.text("level")) > 0 && pg::call([&] {
                    const Oid role = get_role_oid(name.c_str(), true);
                    return OidIsValid(role) && has_privs_of_role(caller, role) && may_use_schema(entity.schema(), role);
                  });
         });
}

Patience Patience::of(Datum interval) {
  constexpr double longest_seconds = 1e9;
  const Interval* given = DatumGetIntervalP(interval);
  const double days = static_cast<double>(given->month) * DAYS_PER_MONTH + given->day;
  const double seconds =
      std::clamp(days * SECS_PER_DAY + static_cast<double>(given->time) / USECS_PER_SEC, 0.0, longest_seconds);
  return {.limit = std::chrono::microseconds(static_cast<int64_t>(seconds * USECS_PER_SEC))};
}

Session::Session(const std::string& entity, Access needed, Patience patience) {
  check_access(entity_.emplace(entity), needed);
  if (patience.locks) {
    pg::call([] { PreventCommandIfReadOnly("a change of an entity"); });
    // The entity may have been changed, or dropped and made again, while this waited.
    for (Oid locked = InvalidOid; locked != entity_->marker(); check_access(entity_.emplace(entity), needed)) {
      locked = entity_->marker();
      lock(*entity_, patience.limit);
    }
    if (open_entities.contains(entity_->marker())) {
      throw Error(sqlstate::object_not_in_prerequisite_state,
                  concat("entity ", quoted_name(entity), " is in the middle of a batch"),
                  "A hook or trigger cannot change the entity whose batch has called it.");
    }
  } else {
    entity_->forget_config();
    entity_->read_under(GetActiveSnapshot());
  }
  become_owner();
  if (patience.locks) open_entities.insert(marked_open_ = entity_->marker());
}

// As REFRESH MATERIALIZED VIEW does. Restricted mode keeps the owner's code from leaving anything behind that would
// run with the caller's rights, such as a deferred trigger; an owner who calls needs no such protection.
void Session::become_owner() {
  entity_->settings();  // refuses a format that it does not know
  GetUserIdAndSecContext(&caller_, &caller_context_);
  const bool is_owner = caller_ == entity_->owner() && GetOuterUserId() == caller_;
  SetUserIdAndSecContext(entity_->owner(), caller_context_ | SECURITY_LOCAL_USERID_CHANGE |
                                               (is_owner ? 0 : SECURITY_RESTRICTED_OPERATION));
  settings_.emplace();
  settings_->pin_formats();
  follow_search_path();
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

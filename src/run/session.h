// The shell around every call on an entity: who may make it, the lock, whose rights it runs with, and its settings.
#pragma once

#include <chrono>
#include <optional>
#include <string>

#include "catalog/access.h"
#include "catalog/entity.h"
#include "pg/settings.h"

namespace er::run {

// Whether a call takes the entity's lock, and how long it waits for that.
struct Locking {
  static Locking none() { return {.locks = false}; }                            // for calls that only read
  static Locking endless() { return {}; }                                       // but for lock_timeout
  static Locking of_worker() { return {.locks = false, .only_reads = false}; }  // its leader holds the lock
  static Locking of(Datum interval);

  bool locks = true;
  bool only_reads = !locks;
  std::optional<std::chrono::milliseconds> limit = {};
};

class Session {
 public:
  Session(const std::string& entity, catalog::Access needed, Locking locking);
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  ~Session();

  catalog::Entity& entity() { return *entity_; }

  // After the entity's search path has changed.
  void follow_search_path();

 private:
  void become_owner();

  std::optional<catalog::Entity> entity_;
  Oid caller_ = InvalidOid;
  int caller_context_ = 0;
  std::optional<pg::LocalSettings> settings_;
  Oid marked_open_ = InvalidOid;
};

}  // namespace er::run

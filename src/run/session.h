// The shell around every call on an entity: who may make it, the lock, whose rights it runs with, and its settings.
#pragma once

#include <chrono>
#include <optional>
#include <string>

#include "pg/settings.h"
#include "run/access.h"
#include "store/entity.h"

namespace er::run {

// How long to wait for another call on the entity.
struct Patience {
  static Patience none_needed() { return {.locks = false}; }                     // for calls that only read
  static Patience endless() { return {}; }                                       // but for lock_timeout
  static Patience of_worker() { return {.locks = false, .only_reads = false}; }  // its leader holds the lock
  static Patience of(Datum interval);

  bool locks = true;
  bool only_reads = !locks;
  std::optional<std::chrono::milliseconds> limit = {};
};

class Session {
 public:
  Session(const std::string& entity, Access needed, Patience patience);
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  ~Session();

  store::Entity& entity() { return *entity_; }

  // After the entity's search path has changed.
  void follow_search_path();

 private:
  void become_owner();

  std::optional<store::Entity> entity_;
  Oid caller_ = InvalidOid;
  int caller_context_ = 0;
  std::optional<pg::LocalSettings> settings_;
  Oid marked_open_ = InvalidOid;
};

}  // namespace er::run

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
  enum class Mode { takes_lock, under_leaders_lock, only_reads };

  static Locking none() { return {Mode::only_reads}; }
  static Locking of_worker() { return {Mode::under_leaders_lock}; }
  static Locking endless() { return {}; }  // only lock_timeout ends the wait
  static Locking of(Datum interval);

  Mode mode = Mode::takes_lock;
  std::optional<std::chrono::milliseconds> limit = {};
};

class Session : boost::noncopyable {
 public:
  Session(const std::string& entity, catalog::Access needed, Locking locking);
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

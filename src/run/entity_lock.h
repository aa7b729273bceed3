// The lock that lets one call at a time change an entity. Readers never ask for it.
#pragma once

#include <chrono>
#include <optional>

#include "catalog/entity.h"

namespace er::run {

// Until the transaction ends. Fails, naming the holder, if that would take longer than `limit`.
void take_lock(const catalog::Entity& entity, std::optional<std::chrono::milliseconds> limit);

// Keeps the lock that a session has taken, through commits.
class LastingLock : boost::noncopyable {
 public:
  explicit LastingLock(const catalog::Entity& entity);
  ~LastingLock();

 private:
  Oid marker_;
};

}  // namespace er::run

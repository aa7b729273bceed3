// For procedures that commit: to log a failure, or as a reapply and its workers go along.
#pragma once

#include <string>

#include "run/session.h"

namespace er::run {

// Whether the procedure may end the transaction without committing any work of its caller's.
bool may_commit(FunctionCallInfo call);
void commit();

// Runs `work` as the entity's owner, under a new snapshot and in memory of its own.
void in_session(const std::string& entity, Locking locking, FunctionRef<void(catalog::Entity&)> work);

// Must come just before a commit that a crash may undo, as the work is then found undone and is done again.
void allow_commit_to_be_lost();

// Must come before a transaction's first snapshot. Each commit of a reapply has to see all earlier ones.
void use_read_committed();

}  // namespace er::run

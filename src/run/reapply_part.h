#pragma once

#include <span>
#include <string>

#include "run/session.h"
#include "store/batch.h"

namespace er::run {

// One of the parts of a reapply, which follow each other. It is plain data, so that workers can share it.
struct ReapplyPart {
  enum class Kind { records, relations, golden };

  std::string name() const;

  // Does these sorted items, which are record numbers or global IDs, and notes that in the journal.
  void carry_out(store::Entity& entity, std::span<const int64_t> items) const;

  Kind kind;
  NameData dataset;
  int64_t batch_id;
  int64_t as_of;
};

// Runs `work` as the entity's owner, under a new snapshot and in memory of its own.
void in_session(const std::string& entity, Patience patience, FunctionRef<void(store::Entity&)> work);

// Must come just before a commit that a crash may undo, as the work is then found undone and is done again.
void allow_commit_to_be_lost();

// Must come before a transaction's first snapshot. Each commit of a reapply has to see all earlier ones.
void use_read_committed();

}  // namespace er::run

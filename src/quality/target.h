#pragma once

#include <boost/unordered/unordered_flat_set.hpp>
#include <memory>
#include <optional>
#include <string>

#include "store/dry_batch.h"
#include "store/key_directory.h"
#include "store/records.h"

namespace er::quality {

struct SourceKey {
  std::string_view source;
  std::string_view key;
};

// The keys whose rows in an entity's xref have changed. It may name more than those.
struct ChangedKeys {
  bool empty() const { return !is_everything && hashes.empty(); }
  bool may_have(SourceKey key) const;

  bool is_everything = false;
  bool has_moved_on = false;  // though perhaps not in the way that was asked about
  boost::unordered_flat_set<uint64_t> hashes;
};

// The entity that a reference points to, as its xref shows it.
class Target {
 public:
  // It may be the batch's own entity. Fails unless the owner may read its xref.
  Target(store::Batch& batch, const std::string& entity);

  const store::Entity& entity() const { return batch_->entity; }

  // Empty unless the record is active; no_id while it waits for one.
  std::optional<GlobalId> find(SourceKey key) { return ids_->find(key.source, key.key); }

  // Stands for the state that this object shows.
  std::string mark() const { return concat(entity().marker(), " ", last_batch_); }

  enum class Change { any, loss };
  ChangedKeys changes_since(const std::string& mark, Change wanted);

 private:
  bool has_history_since(int64_t batch_id) const;

  std::optional<store::Entity> other_entity_;
  std::optional<store::DryBatch> other_batch_;
  store::Batch* batch_;
  int64_t last_batch_;
  std::optional<store::Xref> xref_;
  std::optional<store::KeyDirectory> ids_;
};

}  // namespace er::quality

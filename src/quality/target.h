#pragma once

#include <boost/unordered/unordered_flat_set.hpp>
#include <optional>
#include <string>

#include "store/key_directory.h"

namespace er::quality {

using catalog::tables;

struct SourceKey {
  std::string_view source;
  std::string_view key;
};

// The keys whose rows in an entity's xref have changed. It may name more than those.
struct ChangedKeys {
  bool empty() const { return !is_everything && hashes.empty(); }
  bool may_have(SourceKey key) const;

  bool is_everything = false;
  bool has_moved_on = false;  // its xref has changed, if not in the way that was asked about
  boost::unordered_flat_set<uint64_t> hashes;
};

// The entity that a reference points to, as its xref shows it.
class Target {
 public:
  // It may be the view's own entity. Fails unless that one's owner may read its xref.
  Target(const store::View& view, const std::string& entity);

  const store::View& view() const { return *view_; }

  // Empty unless the record is active; no_id while it waits for one.
  std::optional<GlobalId> find(SourceKey key) { return ids_->find(key.source, key.key); }

  // Stands for the state that this object shows.
  std::string mark() const { return concat(view_->entity.marker(), " ", last_batch_); }

  enum class Change { any, loss };  // in a loss, a record leaves xref
  ChangedKeys changes_since(const std::string& mark, Change wanted);

 private:
  bool has_history_since(int64_t batch_id) const;

  std::optional<catalog::Entity> other_entity_;
  std::optional<store::View> other_view_;
  const store::View* view_;
  int64_t last_batch_;
  std::optional<store::TableView> xref_;
  std::optional<store::KeyDirectory> ids_;
};

}  // namespace er::quality

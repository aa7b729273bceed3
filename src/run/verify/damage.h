// What is wrong with an entity's tables one by one, whatever the others hold, and how a rebuild mends it.
#pragma once

#include <string>
#include <vector>

#include "catalog/entity.h"
#include "run/batch.h"
#include "store/view.h"

namespace er::run {

using DamageVisitor = FunctionRef<void(const std::string& problem, const std::string& table, const std::string& key)>;

// Visits each lost index, and each row with a value that makes no sense.
void find_damage(const catalog::Entity& entity, DamageVisitor visit);

// Whether the feed has a log of fingerprints that lacks a record, whose delete would then go unnoticed.
bool has_void_fingerprints(const store::View& view, const catalog::Feed& feed);

// What a rebuild does about hand edits, beside evaluating everything again.
class Mending {
 public:
  // Must come before the batch reads anything.
  explicit Mending(catalog::Entity& entity);

  // Comes after the batch's steps.
  void finish(const Batch& batch) const;

 private:
  std::vector<int64_t> lost_members_;  // the records whose rows xref has lost
};

// The IDs that have published rows, but no member.
std::vector<GlobalId> stray_ids(const catalog::Entity& entity);

}  // namespace er::run

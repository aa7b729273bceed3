#pragma once

#include <span>
#include <string>

#include "catalog/entity.h"

namespace er::run {

// One of the passes of a reapply, which follow each other. It is plain data, so that workers can share it.
struct ReapplyPass {
  enum class Task {
    check_records,      // puts one dataset's records through the cleansers and checks
    follow_references,  // decides what depends on parents and references; its one item stands for all rows
    publish_clusters,
  };

  std::string name() const;

  // Does these sorted items, which are record numbers or global IDs, and notes that in the journal.
  void carry_out(catalog::Entity& entity, std::span<const int64_t> items) const;

  Task task;
  NameData dataset;
  int64_t batch_id;
  int64_t as_of;
};

}  // namespace er::run

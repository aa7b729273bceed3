#pragma once

#include <optional>
#include <string>

#include "base/spool.h"
#include "identity/clusters.h"
#include "store/scope.h"

namespace er::identity {

struct Doubt {
  Node a;
  Node b;
  uint32_t rule;
  std::optional<double> score;
};

// The doubtful links: for each pair of clusters, the best.
class Reviews {
 public:
  struct Wording {
    std::string rule;
    std::optional<std::string> explanation;
  };

  explicit Reviews(store::Batch& batch);

  // Fails if there is no such review.
  std::pair<store::RecordNo, store::RecordNo> records_of(int64_t id);
  void remove(int64_t id);

  void gather(store::Scope& scope, store::RecordNo record);

  // Makes these the scope's reviews. One for the same two clusters keeps its ID.
  void replace(store::Scope& scope, Clusters& clusters, Spool<Doubt>& doubts,
               FunctionRef<Wording(const Doubt&)> describe);

 private:
  store::Batch& batch_;
  store::VersionedTable table_;
};

}  // namespace er::identity

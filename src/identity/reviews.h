#pragma once

#include <memory>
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

// For each pair of clusters that could still be joined, the best of the doubts, in the order of those clusters.
std::unique_ptr<Spool<Doubt>> best_doubts(Workspace& workspace, Clusters& clusters, Spool<Doubt>& doubts);

// The doubts that wait for a steward.
class Reviews {
 public:
  struct Wording {
    std::string rule;
    std::optional<std::string> explanation;
  };

  explicit Reviews(const store::View& view) : table_(view, store::tables.reviews) {}

  // Fails if there is no such review.
  std::pair<store::RecordNo, store::RecordNo> records_of(int64_t id);
  void remove(store::Output& output, int64_t id);

  void gather(store::Scope& scope, store::RecordNo record);

  // Makes the best doubts the scope's reviews. One for the same two clusters keeps its ID.
  void replace(store::Output& output, store::Scope& scope, std::span<const Node> clusters, Spool<Doubt>& best,
               FunctionRef<Wording(const Doubt&)> describe);

 private:
  store::TableView table_;
};

}  // namespace er::identity

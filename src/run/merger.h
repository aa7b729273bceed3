#pragma once

#include <span>
#include <string>

#include "identity/decisions.h"
#include "identity/requests.h"
#include "identity/reviews.h"
#include "match/matcher.h"

namespace er::run {

// A link that joined two clusters.
struct MadeLink {
  Node a;
  Node b;
  match::LinkRule* rule;  // null for a decision's
  int64_t decision = 0;
  std::optional<double> score = {};
};
using LinkVisitor = std::function<void(const MadeLink&)>;

// Matches, clusters and assigns IDs in one scope. Its methods are called in the order in which they stand.
class Merger {
 public:
  Merger(store::Batch& batch, store::Scope& scope);

  match::Matcher& matcher() { return matcher_; }

  // Of all that the clusters depend on, but the records and the decisions.
  std::string stamp() const;

  // Gathers these records, which are sorted, and all that are linked to them. Gives up if that is too much.
  bool gather(std::span<const store::RecordNo> changed, bool changed_earlier);

  void cluster(bool has_gathered, bool rebuilds_index, const LinkVisitor& visit = {});
  store::Counts assign_ids();

  int64_t raised_requests() const { return requests_.raised_count(); }

 private:
  identity::Clusters constrained_clusters();

  store::Batch& batch_;
  store::Scope& scope_;
  match::Matcher matcher_;
  identity::Decisions decisions_;
  identity::Requests requests_;
  identity::Reviews reviews_;
  std::vector<std::string> duplicate_free_;
  std::vector<Node> clusters_;
};

}  // namespace er::run

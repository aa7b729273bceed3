#pragma once

#include <span>
#include <string>

#include "identity/decisions.h"
#include "identity/requests.h"
#include "identity/reviews.h"
#include "match/common_keys.h"
#include "match/key_index.h"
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

// Matches, clusters and assigns IDs in one scope, and stores what the matching finds.
class Merger {
 public:
  // What to cluster: these sorted records and all that are linked to them, or everything if that is cheaper.
  struct Changes {
    std::span<const store::RecordNo> records = {};
    bool began_earlier = false;  // some of them changed in an earlier batch
    bool need_everything = false;
    bool outdate_index = false;  // if everything is clustered, the key index is built again
  };

  Merger(store::Batch& batch, store::Scope& scope);

  const match::Matcher& matcher() const { return matcher_; }

  // Of all that the clusters depend on, but the records and the decisions.
  std::string stamp() const;

  // Seals the scope, and returns each node's cluster.
  std::vector<Node> cluster(const Changes& changes, const LinkVisitor& visit = {});
  store::Counts assign_ids(const std::vector<Node>& clusters);

  int64_t raised_requests() const { return requests_.raised_count(); }

 private:
  match::KeyIndex& index();
  bool gather(const Changes& changes);
  identity::Clusters form_blocks(const Changes& changes);

  store::Batch& batch_;
  store::Scope& scope_;
  pg::Arena memory_;
  match::Matcher matcher_;
  match::CommonKeys common_keys_;
  std::optional<match::KeyIndex> index_;
  identity::Decisions decisions_;
  identity::Requests requests_;
  identity::Reviews reviews_;
  std::vector<std::string> duplicate_free_;
};

}  // namespace er::run

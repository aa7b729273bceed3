#pragma once

#include <map>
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

// What matching and clustering a scope have found. None of it is stored yet.
struct Clustering {
  std::vector<Node> clusters;  // of each node
  std::unique_ptr<Spool<identity::Doubt>> doubts;
  identity::DirectDeletes direct_deletes;
  std::vector<match::CommonKey> common_keys;
  std::map<std::string, std::unique_ptr<Sorter>> pairs_left;  // between clusters, for each fuzzy rule
  std::vector<match::KeyIndex::Entry> new_keys;               // to add to the key index
  match::KeyIndex::Content all_keys;                          // to replace it, unless this is empty
};

// Matches and clusters one scope under the configured rules, and as a separate step stores the result.
class Merger {
 public:
  // What to cluster: these sorted records and all that are linked to them, or everything if that is cheaper.
  struct Changes {
    std::span<const store::RecordNo> records = {};
    bool began_earlier = false;  // some of them changed in an earlier batch
    bool need_everything = false;
    bool outdate_index = false;  // if everything is clustered, the key index is built again
  };

  Merger(const store::View& view, store::Scope& scope);

  const match::Matcher& matcher() const { return matcher_; }
  match::KeyIndex& index();

  // A stamp of everything that the clusters depend on, apart from the records and the decisions.
  std::string stamp() const;

  // Seals the scope.
  Clustering cluster(const Changes& changes, const LinkVisitor& visit = {});

  // Also gives the clusters their IDs.
  identity::AssignedIds store(store::Output& output, Clustering found);

 private:
  bool gather(const Changes& changes, match::CommonKeys& common, Clustering& found);
  identity::Clusters form_blocks(const Changes& changes, Clustering& found);

  const store::View& view_;
  store::Scope& scope_;
  pg::Arena memory_;
  match::Matcher matcher_;
  std::optional<match::KeyIndex> index_;
  identity::Decisions decisions_;
  identity::Requests requests_;
  identity::Reviews reviews_;
  std::vector<std::string> duplicate_free_;  // sorted
};

}  // namespace er::run

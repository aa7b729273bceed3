#include "identity/id_assigner.h"

#include <map>

#include "base/interrupt.h"

namespace er::identity {
namespace {

using store::waiting_id;

class Assignment {
 public:
  Assignment(store::Batch& batch, store::Scope& scope, const std::vector<Node>& clusters)
      : batch_(batch),
        scope_(scope),
        clusters_(clusters),
        old_ids_(scope.ids()),
        former_(batch),
        new_ids_(scope.size(), no_id) {}

  void decide(ChangeSet& set, const Verdict& verdict) {
    const char* action = name_of(verdict.waits ? Action::remove : verdict.action);
    for (const Node node : set.members) {
      const GlobalId old_id = old_ids_[node];
      if (verdict.waits && clusters_[node] != no_node) {
        new_ids_[node] = old_id > no_id ? old_id : waiting_id;
      } else if (old_id > no_id && action != nullptr) {
        batch_.changes.explain(old_id, action);
        if (set.clusters.empty()) dies_with_it_.push_back(node);
      }
    }
    if (verdict.waits) return;

    if (!verdict.persist) set.claims.clear();
    for (const Claim& claim : verdict.granted) set.claims.push_back({claim.id, claim.cluster, store::most_records});
    settle_claims(set.claims);
    for (const Node cluster : set.clusters) new_ids_[cluster] = due_mark(verdict);
    for (const Claim& claim : set.claims) new_ids_[claim.cluster] = claim.id;
  }

  // A cluster without an ID takes one that died with one of its records.
  void reclaim() {
    std::vector<Claim> claims;
    scope_.for_each_row_of(former_, FormerMembers::by_record, [&](Node node, const pg::StoredRow& former) {
      if (clusters_[node] == no_node || !former.flag(FormerMembers::reclaimable)) return;
      if (may_reclaim(new_ids_[clusters_[node]]))
        claims.push_back({former.integer(FormerMembers::id), clusters_[node]});
    });
    settle_claims(claims);
    pg::Row row = former_.new_row();
    for (const Claim& claim : claims) {
      batch_.changes.explain(claim.id, name_of(action_due(new_ids_[claim.cluster])));
      new_ids_[claim.cluster] = claim.id;
      former_.find(FormerMembers::by_id, {Int64GetDatum(claim.id)}, [&](const pg::StoredRow& former) {
        row.assign(former);
        row.set(FormerMembers::reclaimable, BoolGetDatum(false));
        former_.update(former, row);
      });
    }
    former_.sync();
  }

  void issue_new_ids() {
    const int64_t count = std::ranges::count_if(new_ids_, [](GlobalId id) { return id < waiting_id; });
    GlobalId next = count == 0       ? no_id
                    : batch_.dry_run ? std::numeric_limits<GlobalId>::max() / 4
                                     : batch_.entity.draw_numbers("er_global_ids", count);
    for (Node node = 0; node < scope_.size(); ++node) {
      GlobalId& id = new_ids_[node];
      if (id < waiting_id) {
        batch_.changes.explain(next, name_of(action_due(id)));
        id = next++;
      } else if (id == no_id && clusters_[node] != no_node) {
        id = new_ids_[clusters_[node]];
      }
    }
  }

  store::Counts write() {
    std::ranges::sort(dies_with_it_);
    size_t moved_count = 0;
    for (Node node = 0; node < scope_.size(); ++node) moved_count += has_moved(node) ? 1 : 0;
    batch_.work.ids_to_publish.reserve(batch_.work.ids_to_publish.size() + moved_count);

    const auto write_if_moved = [&](Node node, pg::RowView record) {
      if (has_moved(node)) write_member(node, record);
    };
    if (scope_.is_too_much(moved_count)) {
      scope_.for_each_record(write_if_moved);
    } else {
      for (Node node = 0; node < scope_.size(); ++node) {
        if (has_moved(node)) write_member(node, scope_.record(node));
      }
    }
    scope_.set_ids(std::move(new_ids_));
    scope_.xref().sync();
    former_.sync();
    return scope_.xref().counts();
  }

 private:
  // Until a cluster has its ID, its place holds a number below waiting_id: the action, and whether it may reclaim.
  static GlobalId due_mark(const Verdict& verdict) {
    const bool may_reclaim = verdict.persist || verdict.action == Action::new_entity;
    return -2 - (static_cast<GlobalId>(verdict.action) * 2 + (may_reclaim ? 1 : 0));
  }
  static bool may_reclaim(GlobalId id) { return id < waiting_id && (-2 - id) % 2 == 1; }
  static Action action_due(GlobalId id) { return static_cast<Action>((-2 - id) / 2); }

  bool has_moved(Node node) const { return old_ids_[node] != new_ids_[node]; }

  void write_member(Node node, pg::RowView record) {
    batch_.progress.count();
    const GlobalId from = old_ids_[node];
    const GlobalId to = new_ids_[node];
    const pg::Value source = record[scope_.layout().source];
    const pg::Value key = record[scope_.layout().key];
    const pg::Value id = to > no_id ? pg::Value(Int64GetDatum(to)) : pg::Value();
    if (from == no_id) {
      scope_.xref().insert({source, key, id});
    } else if (to == no_id) {
      scope_.xref().remove_all(store::Xref::by_key, {source, key});
    } else {
      scope_.xref().put({source, key, id});
    }

    const Datum number = Int32GetDatum(scope_.number(node));
    if (from > no_id && to == no_id) {
      former_.put({number, Int64GetDatum(from), BoolGetDatum(std::ranges::binary_search(dies_with_it_, node))});
    } else if (from <= no_id && to > no_id) {
      former_.remove_all(FormerMembers::by_record, {number});
    }
    std::vector<GlobalId>& to_publish = batch_.work.ids_to_publish;
    if (from > no_id) to_publish.push_back(from);
    const bool is_noted_by_first = clusters_[node] != node && to > no_id && has_moved(clusters_[node]);
    if (to > no_id && !is_noted_by_first) to_publish.push_back(to);
  }

  store::Batch& batch_;
  store::Scope& scope_;
  const std::vector<Node>& clusters_;
  const std::vector<GlobalId>& old_ids_;
  FormerMembers former_;
  std::vector<GlobalId> new_ids_;
  std::vector<Node> dies_with_it_;  // the nodes whose leaving ends their ID
};

}  // namespace

store::Counts assign_ids(store::Batch& batch, store::Scope& scope, const std::vector<Node>& clusters, Judge judge) {
  batch.progress.begin("assign IDs");
  Assignment assignment(batch, scope, clusters);
  for_each_change_set(scope.ids(), clusters, [&](ChangeSet& set) { assignment.decide(set, judge(set)); });
  assignment.reclaim();
  assignment.issue_new_ids();
  return assignment.write();
}

}  // namespace er::identity

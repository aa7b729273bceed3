#include "identity/id_assigner.h"

namespace er::identity {
namespace {

using store::tables;

class Assignment {
 public:
  Assignment(const store::View& view, store::Output& output, store::Scope& scope, const std::vector<Node>& clusters)
      : view_(view),
        output_(output),
        scope_(scope),
        clusters_(clusters),
        old_ids_(scope.ids()),
        former_table_(view, tables.former_members),
        former_(former_table_, output),
        xref_(scope.xref(), output),
        new_ids_(scope.size(), no_id),
        prospects_(scope.size()) {}

  void decide(const ChangeSet& set, const Verdict& verdict, Claims& claims) {
    const char* action = name_of(verdict.waits ? Action::remove : verdict.action);
    set.for_each_member([&](Node node) {
      const GlobalId old_id = old_ids_[node];
      const Node cluster = clusters_[node];
      Prospect& prospect = prospects_[node];
      if (verdict.waits && cluster != no_node) {
        new_ids_[node] = old_id;
        prospect.waits = true;
        return;
      }
      if (old_id > no_id && action != nullptr) output_.note_action(old_id, action);
      prospect.action = verdict.action;
      prospect.may_reclaim = verdict.persist || verdict.action == Action::new_cluster;
      prospect.ends_its_id = !set.tally.any_cluster();
      if (!verdict.persist || old_id <= no_id || cluster == no_node) return;
      if (set.tally.is_one_to_one()) {
        new_ids_[cluster] = old_id;
      } else {
        claims.add({old_id, cluster});
      }
    });
  }

  void keep(const Claim& claim) { new_ids_[claim.cluster] = claim.id; }

  // If an ID ended because its last records left, a cluster of those records that has no ID yet gets it back.
  void reclaim() {
    Claims claims(view_.workspace);
    scope_.for_each_row_of(former_table_, tables.former_members.by_record, [&](Node node, const pg::StoredRow& former) {
      const Node cluster = clusters_[node];
      if (cluster == no_node || !former.flag(tables.former_members.reclaimable)) return;
      if (lacks_id(cluster) && prospects_[cluster].may_reclaim)
        claims.add({former.integer(tables.former_members.global_id), cluster});
    });
    pg::Row row = former_table_.new_row();
    std::move(claims).settle([&](const Claim& claim) {
      give(claim.cluster, claim.id);
      former_table_.find(tables.former_members.by_id, {Int64GetDatum(claim.id)}, [&](const pg::StoredRow& former) {
        row.assign(former);
        row.set(tables.former_members.reclaimable, BoolGetDatum(false));
        former_.update(former, row);
      });
    });
    former_.finish();
  }

  void issue_new_ids() {
    int64_t count = 0;
    for (Node node = 0; node < scope_.size(); ++node) count += lacks_id(node) ? 1 : 0;
    GlobalId next = count == 0 ? no_id : xref_.draw_numbers(count);
    for (Node node = 0; node < scope_.size(); ++node) {
      if (lacks_id(node)) give(node, next++);
      if (clusters_[node] != no_node && !prospects_[node].waits) new_ids_[node] = new_ids_[clusters_[node]];
    }
  }

  AssignedIds write() {
    size_t moved_count = 0;
    for (Node node = 0; node < scope_.size(); ++node) moved_count += has_moved(node) ? 1 : 0;
    changed_ids_.reserve(moved_count);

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
    xref_.finish();
    former_.finish();
    return {xref_.counts(), std::move(changed_ids_)};
  }

 private:
  // What a node's change set means for it, in one byte.
  struct Prospect {
    Action action : 4 = Action::none;
    bool may_reclaim : 1 = false;
    bool waits : 1 = false;
    bool ends_its_id : 1 = false;
  };

  // Whether the node names a cluster that is to have an ID, and has none yet.
  bool lacks_id(Node node) const {
    return clusters_[node] == node && new_ids_[node] == no_id && !prospects_[node].waits;
  }

  void give(Node cluster, GlobalId id) {
    output_.note_action(id, name_of(prospects_[cluster].action));
    new_ids_[cluster] = id;
  }

  bool has_moved(Node node) const {
    return old_ids_[node] != new_ids_[node] || scope_.is_in_xref(node) != (clusters_[node] != no_node);
  }

  void write_member(Node node, pg::RowView record) {
    view_.progress.count();
    const GlobalId from = old_ids_[node];
    const GlobalId to = new_ids_[node];
    const pg::Value source = record[scope_.layout().source];
    const pg::Value key = record[scope_.layout().key];
    const pg::Value id = to > no_id ? pg::Value(Int64GetDatum(to)) : pg::Value();
    if (!scope_.is_in_xref(node)) {
      xref_.insert({source, key, id});
    } else if (clusters_[node] == no_node) {
      xref_.remove_all(tables.xref.by_key, {source, key});
    } else {
      xref_.put({source, key, id});
    }

    const Datum number = Int32GetDatum(scope_.number(node));
    if (from > no_id && to == no_id) {
      former_.put({number, Int64GetDatum(from), BoolGetDatum(prospects_[node].ends_its_id)});
    } else if (from <= no_id && to > no_id) {
      former_.remove_all(tables.former_members.by_record, {number});
    }
    if (from > no_id) changed_ids_.push_back(from);
    const bool is_noted_by_first = clusters_[node] != node && to > no_id && has_moved(clusters_[node]);
    if (to > no_id && !is_noted_by_first) changed_ids_.push_back(to);
  }

  const store::View& view_;
  store::Output& output_;
  store::Scope& scope_;
  const std::vector<Node>& clusters_;
  const std::vector<GlobalId>& old_ids_;
  store::TableView former_table_;
  store::Edits former_;
  store::Edits xref_;
  std::vector<GlobalId> new_ids_;
  std::vector<Prospect> prospects_;
  std::vector<GlobalId> changed_ids_;
};

}  // namespace

AssignedIds assign_ids(const store::View& view, store::Output& output, store::Scope& scope,
                       const std::vector<Node>& clusters, Judge judge, std::span<const Claim> granted) {
  view.progress.begin("assign IDs");
  Assignment assignment(view, output, scope, clusters);
  {
    Claims claims(view.workspace);
    for (const Claim& claim : granted) claims.add({claim.id, claim.cluster, store::most_records});
    for_each_change_set(scope.ids(), clusters,
                        [&](const ChangeSet& set) { assignment.decide(set, judge(set), claims); });
    std::move(claims).settle([&](const Claim& claim) { assignment.keep(claim); });
  }
  assignment.reclaim();
  assignment.issue_new_ids();
  return assignment.write();
}

}  // namespace er::identity

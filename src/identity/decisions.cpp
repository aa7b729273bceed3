#include "identity/decisions.h"

#include <set>

#include "base/bytes.h"
#include "base/interrupt.h"
#include "base/sorter.h"
#include "base/vectors.h"

namespace er::identity {
namespace {

using store::tables;

// What group_no holds for the members of a direct delete. A steward's groups are counted from 0.
enum DirectDeleteGroup : int32_t { withheld = -1, deleted = -2 };

// Links each node to the earliest node of the group from which no newer decision keeps it apart.
void hold_together(std::vector<Node>& group, Clusters& clusters, FunctionRef<void(Node, Node)> visit) {
  while (!group.empty()) {
    check_interrupts();
    const Node first = group.front();
    std::erase_if(group, [&](Node node) {
      if (clusters.cluster_of(node) == clusters.cluster_of(first)) return true;
      if (!clusters.link(first, node, true)) return false;
      visit(first, node);
      return true;
    });
  }
}

}  // namespace

void Decisions::gather(store::Scope& scope, store::RecordNo record) {
  members_.find(tables.decision_members.by_record, {Int32GetDatum(record)}, [&](const pg::StoredRow& member) {
    if (!gathered_.insert(member.integer(tables.decision_members.decision_id)).second) return;
    members_.find(tables.decision_members.by_decision, {member[tables.decision_members.decision_id]},
                  [&](const pg::StoredRow& other) {
                    scope.gather_named(tables.decision_members, other, tables.decision_members.record_no);
                  });
  });
}

DirectDeletes Decisions::find_direct_deletes(store::Scope& scope) {
  std::vector<int64_t> in_force;
  std::vector<int64_t> lasting;
  scope.for_each_row_of(members_, tables.decision_members.by_record, [&](Node node, const pg::StoredRow& member) {
    const int64_t id = member.integer(tables.decision_members.decision_id);
    const int64_t group = member.integer(tables.decision_members.group_no);
    if (group < 0) in_force.push_back(id);
    if (group == deleted && !scope.is_active(node)) lasting.push_back(id);
  });
  sort_and_drop_repeats(in_force);
  sort_and_drop_repeats(lasting);
  DirectDeletes deletes;
  std::ranges::set_difference(in_force, lasting, std::back_inserter(deletes.ended));

  std::set<std::string> direct_sources;
  for (const catalog::Feed& feed : view_.config.feeds) {
    if (feed.delete_mode == catalog::Feed::DeleteMode::direct && !feed.dataset->is_child())
      direct_sources.insert(feed.source);
  }
  for (Node node = 0; node < scope.size() && !direct_sources.empty(); ++node) {
    if (scope.is_active(node) || scope.ids()[node] == no_id || !direct_sources.contains(scope.source(node))) continue;
    if (scope.layout().state_of(scope.record(node)) != store::RecordState::deleted) continue;
    deletes.begun.push_back(scope.ids()[node]);
    deletes.deleted.push_back(node);
  }
  sort_and_drop_repeats(deletes.begun);
  return deletes;
}

void Decisions::apply(store::Scope& scope, const DirectDeletes& deletes, Clusters& clusters, DecidedLinkVisitor visit) {
  for (Node node = 0; node < scope.size() && !deletes.begun.empty(); ++node) {
    if (std::ranges::binary_search(deletes.begun, scope.ids()[node])) clusters.exclude(node);
  }

  // Each decision first holds its groups together, and then keeps its sides apart.
  enum class Duty : char { hold_together, keep_apart };
  struct DecisionMember {
    int64_t decision;
    Duty duty;
    uint32_t group_or_side;
    Node node;
  };
  Sorter members(view_.workspace);
  std::string key;
  scope.for_each_row_of(members_, tables.decision_members.by_record, [&](Node node, const pg::StoredRow& row) {
    if (std::ranges::binary_search(deletes.ended, row.integer(tables.decision_members.decision_id))) return;
    if (row.integer(tables.decision_members.group_no) < 0) return clusters.exclude(node);
    const auto note = [&](Duty duty, size_t column) {
      const DecisionMember member{row.integer(tables.decision_members.decision_id), duty,
                                  static_cast<uint32_t>(row.integer(column)), node};
      key.clear();
      append_sortable(key, ~static_cast<uint64_t>(member.decision));
      key += bytes_of(duty);
      append_sortable(key, member.group_or_side);
      append_sortable(key, node);
      members.add(key, bytes_of(member));
    };
    note(Duty::hold_together, tables.decision_members.group_no);
    if (row[tables.decision_members.side]) note(Duty::keep_apart, tables.decision_members.side);
  });

  std::vector<Node> nodes;
  uint32_t decision_count = 0;
  int64_t last_decision = 0;
  Sorter::Reader reader = members.read();
  for (bool more = reader.next(); more; nodes.clear()) {
    const auto first = load<DecisionMember>(reader.payload());
    key = reader.key().substr(0, reader.key().size() - sizeof(Node));
    for (; more && reader.key().starts_with(key); more = reader.next()) {
      if (const Node node = load<DecisionMember>(reader.payload()).node; clusters.could_link(node, node))
        nodes.push_back(node);
    }
    if (std::exchange(last_decision, first.decision) != first.decision) ++decision_count;
    if (first.duty == Duty::hold_together) {
      hold_together(nodes, clusters, [&](Node a, Node b) { visit(a, b, first.decision); });
    } else {
      for (const Node node : nodes) clusters.keep_apart(node, decision_count, first.group_or_side + 1);
    }
  }
}

DecisionEdits::DecisionEdits(const store::View& view, store::Output& output)
    : decision_table_(view, tables.decisions),
      member_table_(view, tables.decision_members),
      decisions_(decision_table_, output),
      members_(member_table_, output) {}

int64_t DecisionEdits::add(const char* kind, const std::optional<std::string>& comment) {
  const int64_t id = decisions_.draw_numbers();
  const char* user = pg::call([] { return GetUserNameFromId(GetSessionUserId(), false); });
  decisions_.insert({Int64GetDatum(id), pg::make_text(kind), pg::make_optional_text(comment), pg::make_text(user),
                     TimestampTzGetDatum(GetCurrentTimestamp())});
  return id;
}

void DecisionEdits::add_member(int64_t id, store::RecordNo record, int32_t group, std::optional<int32_t> side) {
  members_.insert({Int64GetDatum(id), Int32GetDatum(record), Int32GetDatum(group), pg::optional_integer(side)});
}

std::vector<store::RecordNo> DecisionEdits::release(int64_t id) {
  const pg::StoredRow* decision = decision_table_.first(tables.decisions.by_id, {Int64GetDatum(id)});
  if (decision == nullptr) {
    throw Error(sqlstate::undefined_object, concat("there is no decision ", id, " in force"),
                "The entity's view \"decisions\" lists them.");
  }
  decisions_.remove(*decision);
  std::vector<store::RecordNo> records;
  member_table_.find(tables.decision_members.by_decision, {Int64GetDatum(id)}, [&](const pg::StoredRow& member) {
    records.push_back(static_cast<store::RecordNo>(member.integer(tables.decision_members.record_no)));
    members_.remove(member);
  });
  return records;
}

void DecisionEdits::store(const store::Scope& scope, const DirectDeletes& deletes) {
  for (const int64_t id : deletes.ended) release(id);
  std::vector<int64_t> decisions(deletes.begun.size());
  pg::Arena memory;
  for (int64_t& decision : decisions) {
    const pg::AllocateIn row(memory);
    decision = add("direct_delete", std::nullopt);
    memory.reset();
  }
  for (Node node = 0; node < scope.size() && !decisions.empty(); ++node) {
    const auto found = std::ranges::lower_bound(deletes.begun, scope.ids()[node]);
    if (found == deletes.begun.end() || *found != scope.ids()[node]) continue;
    add_member(decisions[found - deletes.begun.begin()], scope.number(node),
               std::ranges::binary_search(deletes.deleted, node) ? deleted : withheld);
  }
}

void DecisionEdits::finish() {
  decisions_.finish();
  members_.finish();
}

}  // namespace er::identity

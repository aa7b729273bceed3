#include "identity/decisions.h"

#include <set>

#include "base/bytes.h"
#include "base/interrupt.h"
#include "base/sorter.h"
#include "base/vectors.h"
#include "pg/optional_value.h"

extern "C" {
#include <utils/timestamp.h>
}

namespace er::identity {
namespace {

enum MemberColumn : size_t { decision_id, record_no, group_no, side_no };
enum MemberIndex : size_t { by_decision, by_record };

// What group_no holds for the members of a direct delete. A steward's groups are counted from 0.
enum DirectDeleteGroup : int32_t { withheld = -1, deleted = -2 };

// Joins each node to the first before it that a newer decision allows.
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

Decisions::Decisions(store::Batch& batch)
    : batch_(batch),
      decisions_(batch, "er_decisions",
                 {{"decision_id", INT8OID},
                  {"kind", TEXTOID},
                  {"comment", TEXTOID},
                  {"decided_by", TEXTOID},
                  {"decided_at", TIMESTAMPTZOID}}),
      members_(batch, "er_decision_members",
               {{"decision_id", INT8OID}, {"record_no", INT4OID}, {"group_no", INT4OID}, {"side", INT4OID}}) {}

int64_t Decisions::add(const char* kind, const std::optional<std::string>& comment) {
  const int64_t id = batch_.dry_run ? 0 : batch_.entity.draw_numbers(catalog::tables.decisions);
  const char* user = pg::call([] { return GetUserNameFromId(GetSessionUserId(), false); });
  decisions_.insert({Int64GetDatum(id), pg::make_text(kind), pg::make_optional_text(comment), pg::make_text(user),
                     TimestampTzGetDatum(GetCurrentTimestamp())});
  return id;
}

void Decisions::add_member(int64_t id, store::RecordNo record, int32_t group, std::optional<int32_t> side) {
  members_.insert({Int64GetDatum(id), Int32GetDatum(record), Int32GetDatum(group), pg::optional_integer(side)});
}

std::vector<store::RecordNo> Decisions::release(int64_t id) {
  const pg::StoredRow* decision = decisions_.first(0, {Int64GetDatum(id)});
  if (decision == nullptr) {
    throw Error(sqlstate::undefined_object, concat("there is no decision ", id, " in force"),
                "The entity's view \"decisions\" lists them.");
  }
  decisions_.remove(*decision);
  std::vector<store::RecordNo> records;
  members_.find(by_decision, {Int64GetDatum(id)}, [&](const pg::StoredRow& member) {
    records.push_back(static_cast<store::RecordNo>(member.integer(record_no)));
    members_.remove(member);
  });
  return records;
}

void Decisions::gather(store::Scope& scope, store::RecordNo record) {
  members_.find(by_record, {Int32GetDatum(record)}, [&](const pg::StoredRow& member) {
    if (!gathered_.insert(member.integer(decision_id)).second) return;
    members_.find(by_decision, {member[decision_id]}, [&](const pg::StoredRow& other) {
      scope.gather(static_cast<store::RecordNo>(other.integer(record_no)));
    });
  });
}

void Decisions::update_direct_deletes(store::Scope& scope) {
  std::vector<int64_t> begun;
  std::vector<int64_t> lasting;
  scope.for_each_row_of(members_, by_record, [&](Node node, const pg::StoredRow& member) {
    if (member.integer(group_no) < 0) begun.push_back(member.integer(decision_id));
    if (member.integer(group_no) == deleted && !scope.is_active(node)) lasting.push_back(member.integer(decision_id));
  });
  sort_and_drop_repeats(begun);
  sort_and_drop_repeats(lasting);
  for (const int64_t id : begun) {
    if (!std::ranges::binary_search(lasting, id)) release(id);
  }
  begin_direct_deletes(scope);
  sync();
}

void Decisions::begin_direct_deletes(store::Scope& scope) {
  std::set<std::string> direct_sources;
  for (const store::ConfigRow& feed : batch_.entity.config("er_feeds", "delete_mode", "direct")) {
    if (feed.text("dataset").empty()) direct_sources.insert(feed.text("source_name"));
  }
  if (direct_sources.empty()) return;

  const auto is_direct_delete = [&](Node node) {
    return !scope.is_active(node) && scope.ids()[node] > no_id && direct_sources.contains(scope.source(node)) &&
           scope.layout().state_of(scope.record(node)) == store::RecordState::deleted;
  };
  std::vector<GlobalId> ids;
  for (Node node = 0; node < scope.size(); ++node) {
    if (is_direct_delete(node)) ids.push_back(scope.ids()[node]);
  }
  sort_and_drop_repeats(ids);
  std::vector<int64_t> decisions(ids.size());
  pg::Arena memory;
  for (int64_t& decision : decisions) {
    const pg::AllocateIn row(memory);
    decision = add("direct_delete", std::nullopt);
    memory.reset();
  }
  for (Node node = 0; node < scope.size(); ++node) {
    const auto found = std::ranges::lower_bound(ids, scope.ids()[node]);
    if (found == ids.end() || *found != scope.ids()[node]) continue;
    add_member(decisions[found - ids.begin()], scope.number(node), is_direct_delete(node) ? deleted : withheld);
  }
}

void Decisions::apply(store::Scope& scope, Clusters& clusters, LinkVisitor visit) {
  // Each decision first holds its groups together, and then keeps its sides apart.
  enum class Task : char { hold_together, keep_apart };
  struct Member {
    int64_t decision;
    Task task;
    uint32_t group_or_side;
    Node node;
  };
  Sorter members(batch_.workspace);
  std::string key;
  scope.for_each_row_of(members_, by_record, [&](Node node, const pg::StoredRow& row) {
    if (row.integer(group_no) < 0) return clusters.exclude(node);
    const auto note = [&](Task task, size_t column) {
      const Member member{row.integer(decision_id), task, static_cast<uint32_t>(row.integer(column)), node};
      key.clear();
      append_sortable(key, ~static_cast<uint64_t>(member.decision));
      key += bytes_of(task);
      append_sortable(key, member.group_or_side);
      append_sortable(key, node);
      members.add(key, bytes_of(member));
    };
    note(Task::hold_together, group_no);
    if (row[side_no]) note(Task::keep_apart, side_no);
  });

  std::vector<Node> nodes;
  uint32_t decision_count = 0;
  int64_t last_decision = 0;
  Sorter::Reader reader = members.read();
  for (bool more = reader.next(); more; nodes.clear()) {
    const auto first = load<Member>(reader.payload());
    key = reader.key().substr(0, reader.key().size() - sizeof(Node));
    for (; more && reader.key().starts_with(key); more = reader.next()) {
      if (const Node node = load<Member>(reader.payload()).node; clusters.could_link(node, node)) nodes.push_back(node);
    }
    if (std::exchange(last_decision, first.decision) != first.decision) ++decision_count;
    if (first.task == Task::hold_together) {
      hold_together(nodes, clusters, [&](Node a, Node b) { visit(a, b, first.decision); });
    } else {
      for (const Node node : nodes) clusters.keep_apart(node, decision_count, first.group_or_side + 1);
    }
  }
}

void Decisions::sync() {
  decisions_.sync();
  members_.sync();
}

}  // namespace er::identity

#include "identity/decisions.h"

#include "base/interrupt.h"
#include "pg/optional_value.h"

extern "C" {
#include <utils/timestamp.h>
}

namespace er::identity {
namespace {

enum MemberColumn : size_t { decision_id, record_no, group_no, side_no };
enum MemberIndex : size_t { by_decision, by_record };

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

int64_t Decisions::add(const char* kind, const std::optional<std::string>& comment,
                       const std::vector<Member>& members) {
  const int64_t id = batch_.dry_run ? 0 : batch_.entity.draw_numbers("er_decision_ids");
  const char* user = pg::call([] { return GetUserNameFromId(GetSessionUserId(), false); });
  decisions_.insert({Int64GetDatum(id), pg::make_text(kind), pg::make_optional_text(comment), pg::make_text(user),
                     TimestampTzGetDatum(GetCurrentTimestamp())});
  for (const Member& member : members) {
    members_.insert({Int64GetDatum(id), Int32GetDatum(member.record), Int32GetDatum(member.group),
                     pg::optional_integer(member.side)});
  }
  return id;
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

std::map<int64_t, Decisions::Members, std::greater<>> Decisions::load(store::Scope& scope) {
  std::map<int64_t, Members, std::greater<>> decisions;
  scope.for_each_row_of(members_, by_record, [&](Node node, const pg::StoredRow& row) {
    Member member{scope.number(node), static_cast<int32_t>(row.integer(group_no))};
    if (row[side_no]) member.side = static_cast<int32_t>(row.integer(side_no));
    decisions[row.integer(decision_id)].emplace_back(node, member);
  });
  for (auto& [id, members] : decisions) {
    std::ranges::sort(members, {}, [](const auto& member) { return std::pair(member.second.group, member.first); });
  }
  return decisions;
}

void Decisions::update_direct_deletes(store::Scope& scope) {
  for (const auto& [id, members] : load(scope)) {
    const auto is_still_out = [&](const auto& member) {
      return member.second.group == Member::deleted && !scope.is_active(member.first);
    };
    if (members.front().second.group < 0 && std::ranges::none_of(members, is_still_out)) release(id);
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
  std::map<GlobalId, std::vector<Member>> entities;
  for (Node node = 0; node < scope.size(); ++node) {
    if (is_direct_delete(node)) entities.try_emplace(scope.ids()[node]);
  }
  for (Node node = 0; node < scope.size(); ++node) {
    const auto entity = entities.find(scope.ids()[node]);
    if (entity == entities.end()) continue;
    entity->second.push_back({scope.number(node), is_direct_delete(node) ? Member::deleted : Member::withheld});
  }
  for (const auto& [id, members] : entities) add("direct_delete", std::nullopt, members);
}

void Decisions::apply(store::Scope& scope, Clusters& clusters, LinkVisitor visit) {
  const auto decisions = load(scope);
  for (const auto& [id, members] : decisions) {
    for (const auto& [node, member] : members) {
      if (member.group < 0) clusters.exclude(node);
    }
  }
  std::vector<Node> group;
  for (const auto& decision : decisions) {
    const Members& members = decision.second;
    for (size_t i = 0; i < members.size(); ++i) {
      if (clusters.could_link(members[i].first, members[i].first)) group.push_back(members[i].first);
      if (i + 1 < members.size() && members[i + 1].second.group == members[i].second.group) continue;
      hold_together(group, clusters, [&](Node a, Node b) { visit(a, b, decision.first); });
    }
    for (const auto& [node, member] : members) {
      if (member.side) clusters.keep_apart(node, decision.first, *member.side);
    }
  }
}

void Decisions::sync() {
  decisions_.sync();
  members_.sync();
}

}  // namespace er::identity

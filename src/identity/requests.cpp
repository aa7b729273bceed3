#include "identity/requests.h"

#include "base/bytes.h"
#include "base/hash.h"
#include "base/vectors.h"

namespace er::identity {
namespace {

using store::tables;

// Visits the records that a request for the change set lists, each with its old ID and the number of its cluster.
void for_each_proposed(const ChangeSet& set, const store::Scope& scope, const std::vector<Node>& clusters,
                       Requests::MemberVisitor visit) {
  std::vector<Node> groups;
  set.for_each_member([&](Node node) {
    if (clusters[node] == no_node) return;
    if (clusters[node] == node) groups.push_back(node);
    const auto group = static_cast<int32_t>(std::ranges::lower_bound(groups, clusters[node]) - groups.begin() + 1);
    visit({scope.ids()[node], scope.number(node), group});
  });
}

// Adds a member to a sum of hashes, by which two sets of members are compared in any order.
void add_to(Hash128& sum, const Requests::Member& member) {
  const Hash128 hash = hash128(bytes_of(member));
  sum = {sum.high + hash.high, sum.low + hash.low};
}

}  // namespace

Policy policy_of(const catalog::Configuration& config) {
  Policy policy;
  for (const catalog::ActionPolicy& row : config.policy)
    policy.set(action_named(row.action), {row.persist_guid, row.manual_approval, row.persist_manual_action});
  return policy;
}

Requests::Requests(const store::View& view)
    : view_(view),
      requests_(view, tables.requests),
      members_(view, tables.request_members),
      pending_(view, tables.pending_records) {}

Requests::Request Requests::read(int64_t id) {
  const pg::StoredRow* row = requests_.first(tables.requests.by_id, {Int64GetDatum(id)});
  if (row == nullptr) {
    throw Error(sqlstate::undefined_object, concat("there is no request ", id),
                "The entity's view \"requests\" lists them.");
  }
  return {action_named(row->text(tables.requests.action)), std::string(row->text(tables.requests.status))};
}

void Requests::for_each_member(int64_t id, MemberVisitor visit) {
  const auto& table = tables.request_members;
  bool has_any = false;
  members_.find(table.by_request, {Int64GetDatum(id)}, [&](const pg::StoredRow& row) {
    has_any = true;
    visit({row.integer(table.old_id), static_cast<store::RecordNo>(row.integer(table.record_no)),
           static_cast<int32_t>(row.integer(table.group_no))});
  });
  if (!has_any) throw catalog::damage(concat("er_request_members has no record of request ", id));
}

void Requests::gather(store::Scope& scope, store::RecordNo record) {
  const pg::StoredRow* row = pending_.first(tables.pending_records.by_record, {Int32GetDatum(record)});
  if (row == nullptr) return;
  const int64_t id = row->integer(tables.pending_records.request_id);
  if (gathered_.insert(id).second) for_each_member(id, [&](const Member& other) { scope.gather(other.record); });
}

void Requests::settle(store::Output& output, std::span<const int64_t> ids, const char* status) {
  store::Edits requests(requests_, output);
  store::Edits pending(pending_, output);
  pg::Row row = requests_.new_row();
  for (const int64_t id : ids) {
    std::vector<store::RecordNo> records;
    for_each_member(id, [&](const Member& member) { records.push_back(member.record); });
    sort_and_drop_repeats(records);
    for (const store::RecordNo record : records) {
      pending_.find(tables.pending_records.by_record, {Int32GetDatum(record)}, [&](const pg::StoredRow& stored) {
        if (stored.integer(tables.pending_records.request_id) == id) pending.remove(stored);
      });
    }
    requests_.find(tables.requests.by_id, {Int64GetDatum(id)}, [&](const pg::StoredRow& stored) {
      row.assign(stored);
      row.set(tables.requests.status, pg::make_text(status));
      requests.update(stored, row);
    });
  }
  requests.finish();
  pending.finish();
}

AssignedIds Requests::assign_ids(store::Output& output, store::Scope& scope, const std::vector<Node>& clusters) {
  std::vector<bool> is_pending(scope.size());
  std::vector<int64_t> pending_ids;
  scope.for_each_row_of(pending_, tables.pending_records.by_record, [&](Node node, const pg::StoredRow& row) {
    is_pending[node] = true;
    const int64_t id = row.integer(tables.pending_records.request_id);
    if (pending_ids.empty() || pending_ids.back() != id) pending_ids.push_back(id);
  });
  sort_and_drop_repeats(pending_ids);
  std::vector<bool> is_compared(pending_ids.size());
  std::vector<int64_t> repeated;
  // A change set that repeats a request is the only one to touch it, so each request is read once at most.
  const auto repeats_request_of = [&](const ChangeSet& set, Node node) {
    const int64_t id = pending_.first(tables.pending_records.by_record, {Int32GetDatum(scope.number(node))})
                           ->integer(tables.pending_records.request_id);
    const size_t place = std::ranges::lower_bound(pending_ids, id) - pending_ids.begin();
    if (is_compared.at(place)) return false;
    is_compared[place] = true;
    Hash128 earlier;
    Hash128 now;
    for_each_member(id, [&](const Member& member) { add_to(earlier, member); });
    for_each_proposed(set, scope, clusters, [&](const Member& member) { add_to(now, member); });
    if (earlier == now) repeated.push_back(id);
    return earlier == now;
  };

  const Policy policy = policy_of(view_.config);
  Sorter proposed(view_.workspace);  // by each change set's least node, with its action
  AssignedIds assigned = identity::assign_ids(view_, output, scope, clusters, [&](const ChangeSet& set) -> Verdict {
    const Action action = set.tally.action();
    if (action == Action::none || action == Action::remove) return {action};
    Node pending = no_node;
    set.for_each_member([&](Node node) {
      if (is_pending[node] && clusters[node] != no_node) pending = std::min(pending, node);
    });
    const Ruling ruling = policy.ruling(action);
    if (!ruling.approval && pending == no_node) return {action, ruling.persist};
    if (pending == no_node || !repeats_request_of(set, pending)) {
      const std::string key = concat(bytes_of(big_endian(set.first)), bytes_of(action));
      for_each_proposed(set, scope, clusters, [&](const Member& member) { proposed.add(key, bytes_of(member)); });
    }
    return {.action = action, .waits = true};
  });

  std::ranges::sort(repeated);
  std::erase_if(pending_ids, [&](int64_t id) { return std::ranges::binary_search(repeated, id); });
  settle(output, pending_ids, "superseded");
  assigned.raised_requests = raise(output, proposed);
  return assigned;
}

// Returns how many requests it raised.
int64_t Requests::raise(store::Output& output, Sorter& proposed) {
  store::Edits requests(requests_, output);
  store::Edits members(members_, output);
  store::Edits pending(pending_, output);
  pg::Arena memory;
  Sorter::Reader reader = proposed.read();
  for (bool more = reader.next(); more; memory.reset()) {
    const pg::AllocateIn request(memory);
    const std::string key(reader.key());
    const Datum id = Int64GetDatum(requests.draw_numbers());
    requests.insert({id, pg::make_text(name_of(load<Action>(key, sizeof(Node)))), pg::make_text("pending"),
                     Int64GetDatum(view_.batch_id)});
    for (; more && reader.key() == key; more = reader.next()) {
      const auto [old_id, record, group] = load<Member>(reader.payload());
      members.insert(
          {id, Int32GetDatum(record), old_id == no_id ? pg::Value() : Int64GetDatum(old_id), Int32GetDatum(group)});
      pending.insert({Int32GetDatum(record), id});
    }
  }
  for (store::Edits* edits : {&requests, &members, &pending}) edits->finish();
  return requests.counts().inserted;
}

}  // namespace er::identity

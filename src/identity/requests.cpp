#include "identity/requests.h"

#include "base/bytes.h"
#include "base/vectors.h"

namespace er::identity {
namespace {

enum RequestColumn : size_t {
  request_id,
  action_name,
  status_name,
  record_numbers,
  old_id_list,
  group_list,
  raised_in
};
enum PendingColumn : size_t { record_no, pending_request };

// Visits the records that a request for the change set lists, each with its old ID and the number of its cluster.
void for_each_proposed(const ChangeSet& set, const store::Scope& scope, const std::vector<Node>& clusters,
                       FunctionRef<void(const Requests::Member&)> visit) {
  std::vector<Node> groups;
  set.for_each_member([&](Node node) {
    if (clusters[node] == no_node) return;
    if (clusters[node] == node) groups.push_back(node);
    const auto group = static_cast<int32_t>(std::ranges::lower_bound(groups, clusters[node]) - groups.begin() + 1);
    visit({scope.ids()[node], scope.number(node), group});
  });
}

}  // namespace

Policy policy_of(const store::Entity& entity) {
  Policy policy;
  for (const store::ConfigRow& row : entity.config("guid_policy")) {
    policy.set(action_named(row.text("action")),
               {row.flag("persist_guid"), row.flag("manual_approval"), row.flag("persist_manual_action")});
  }
  return policy;
}

Requests::Requests(store::Batch& batch)
    : batch_(batch),
      requests_(batch, "er_requests",
                {{"request_id", INT8OID},
                 {"action", TEXTOID},
                 {"status", TEXTOID},
                 {"records", INT8ARRAYOID},
                 {"old_ids", INT8ARRAYOID},
                 {"groups", INT8ARRAYOID},
                 {"raised_in", INT8OID}}),
      pending_(batch, "er_pending_records", {{"record_no", INT4OID}, {"request_id", INT8OID}}) {}

Requests::Request Requests::read(int64_t id) {
  const pg::Arena memory;
  const pg::AllocateIn scope(memory);
  const pg::StoredRow* row = requests_.first(0, {Int64GetDatum(id)});
  if (row == nullptr) {
    throw Error(sqlstate::undefined_object, concat("there is no request ", id),
                "The entity's view \"requests\" lists them.");
  }
  Request request{action_named(row->text(action_name)), std::string(row->text(status_name)), {}};
  const auto fill = [&]<typename Field>(size_t column, Field Member::*field) {
    const pg::Arena list_memory;
    const pg::AllocateIn list_scope(list_memory);
    const auto list = (*row)[column] ? pg::integers_of(row->values[column]) : std::vector<int64_t>();
    if (column == record_numbers) request.members.resize(list.size());
    for (size_t i = 0; i < std::min(list.size(), request.members.size()); ++i)
      request.members[i].*field = static_cast<Field>(list[i]);
  };
  fill(record_numbers, &Member::record);
  fill(old_id_list, &Member::old_id);
  fill(group_list, &Member::group);
  return request;
}

void Requests::settle(int64_t id, const Request& request, const char* status) {
  for (const Member& member : request.members) pending_.remove_all(0, {Int32GetDatum(member.record)});
  requests_.find(0, {Int64GetDatum(id)}, [&](const pg::StoredRow& stored) {
    pg::Row row = requests_.new_row();
    row.assign(stored);
    row.set(status_name, pg::make_text(status));
    requests_.update(stored, row);
  });
}

void Requests::gather(store::Scope& scope, store::RecordNo record) {
  const pg::StoredRow* row = pending_.first(0, {Int32GetDatum(record)});
  if (row == nullptr || !gathered_.insert(row->integer(pending_request)).second) return;
  for (const Member& other : read(row->integer(pending_request)).members) scope.gather(other.record);
}

store::Counts Requests::assign_ids(store::Scope& scope, const std::vector<Node>& clusters) {
  std::vector<bool> is_pending(scope.size());
  std::vector<int64_t> pending_ids;
  scope.for_each_row_of(pending_, 0, [&](Node node, const pg::StoredRow& row) {
    is_pending[node] = true;
    if (pending_ids.empty() || pending_ids.back() != row.integer(pending_request))
      pending_ids.push_back(row.integer(pending_request));
  });
  sort_and_drop_repeats(pending_ids);
  std::vector<bool> is_compared(pending_ids.size());
  std::vector<bool> is_repeated(pending_ids.size());
  // A change set that repeats a request is the only one to touch it, so each request is read once at most.
  const auto repeats_request_of = [&](const ChangeSet& set, Node node) {
    const int64_t id = pending_.first(0, {Int32GetDatum(scope.number(node))})->integer(pending_request);
    const size_t place = std::ranges::lower_bound(pending_ids, id) - pending_ids.begin();
    if (is_compared.at(place)) return false;
    is_compared[place] = true;
    const std::vector<Member> earlier = read(id).members;
    size_t count = 0;
    bool is_same = true;
    for_each_proposed(set, scope, clusters, [&](const Member& member) {
      is_same = is_same && count < earlier.size() && earlier[count++] == member;
    });
    is_repeated[place] = is_same && count == earlier.size();
    return static_cast<bool>(is_repeated[place]);
  };

  const Policy policy = policy_of(batch_.entity);
  Sorter proposed(batch_.workspace);  // by each change set's least node, with its action
  const store::Counts counts = identity::assign_ids(batch_, scope, clusters, [&](const ChangeSet& set) -> Verdict {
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

  for (size_t i = 0; i < pending_ids.size(); ++i) {
    if (!is_repeated[i]) settle(pending_ids[i], read(pending_ids[i]), "superseded");
  }
  Sorter::Reader reader = proposed.read();
  for (bool more = reader.next(); more;) {
    const std::string key(reader.key());
    Request request{load<Action>(key, sizeof(Node)), "pending", {}};
    for (; more && reader.key() == key; more = reader.next()) request.members.push_back(load<Member>(reader.payload()));
    raise(request);
  }
  sync();
  return counts;
}

void Requests::raise(const Request& request) {
  const pg::Arena memory;
  const pg::AllocateIn scope(memory);
  const auto list_of = [&](auto field) {
    std::vector<int64_t> list(request.members.size());
    std::ranges::transform(request.members, list.begin(), field);
    return pg::make_array(list);
  };
  const Datum id = Int64GetDatum(batch_.dry_run ? 0 : batch_.entity.draw_numbers(catalog::tables.requests));
  requests_.insert({id, pg::make_text(name_of(request.action)), pg::make_text(request.status), list_of(&Member::record),
                    list_of(&Member::old_id), list_of(&Member::group), Int64GetDatum(batch_.id)});
  for (const Member& member : request.members) pending_.insert({Int32GetDatum(member.record), id});
  ++raised_count_;
}

void Requests::sync() {
  requests_.sync();
  pending_.sync();
}

}  // namespace er::identity

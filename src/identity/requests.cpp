#include "identity/requests.h"

#include "base/interrupt.h"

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

Requests::Request proposal_of(const ChangeSet& set, const store::Scope& scope, const std::vector<Node>& clusters) {
  Requests::Request request{set.action, "pending", {}, {}, {}};
  for (const Node node : set.members) {
    if (clusters[node] == no_node) continue;
    request.records.push_back(scope.number(node));
    request.old_ids.push_back(std::max(no_id, scope.ids()[node]));
    request.groups.push_back(std::ranges::lower_bound(set.clusters, clusters[node]) - set.clusters.begin() + 1);
  }
  return request;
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
  const auto list = [&](size_t column) {
    return (*row)[column] ? pg::integers_of(row->values[column]) : std::vector<int64_t>();
  };
  Request request{action_named(row->text(action_name)), std::string(row->text(status_name)), list(record_numbers),
                  list(old_id_list), list(group_list)};
  request.old_ids.resize(request.records.size());
  request.groups.resize(request.records.size());
  return request;
}

void Requests::settle(int64_t id, const char* status) {
  for (const int64_t record : read(id).records) pending_.remove_all(0, {Int64GetDatum(record)});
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
  for (const int64_t other : read(row->integer(pending_request)).records)
    scope.gather(static_cast<store::RecordNo>(other));
}

void Requests::load(store::Scope& scope) {
  scope.for_each_row_of(pending_, 0, [&](Node node, const pg::StoredRow& row) {
    request_of_[node] = row.integer(pending_request);
    unrepeated_.insert(row.integer(pending_request));
  });
}

Verdict Requests::judge(const ChangeSet& set, const Policy& policy, const store::Scope& scope,
                        const std::vector<Node>& clusters) {
  const Ruling ruling = policy.ruling(set.action);
  if (set.action == Action::none || set.action == Action::remove) return {set.action};
  const auto is_pending = [&](Node node) { return clusters[node] != no_node && request_of_.contains(node); };
  const auto pending = request_of_.empty() ? set.members.end() : std::ranges::find_if(set.members, is_pending);
  if (!ruling.approval && pending == set.members.end()) return {set.action, ruling.persist};

  Request proposal = proposal_of(set, scope, clusters);
  const int64_t earlier_id = pending == set.members.end() ? 0 : request_of_[*pending];
  // A change set that repeats a request is the only one to touch it, so each request is read once at most.
  const bool may_repeat = earlier_id != 0 && compared_.insert(earlier_id).second;
  const std::optional<Request> earlier = may_repeat ? std::optional(read(earlier_id)) : std::nullopt;
  if (earlier && earlier->records == proposal.records && earlier->old_ids == proposal.old_ids &&
      earlier->groups == proposal.groups) {
    unrepeated_.erase(earlier_id);
  } else {
    to_raise_.push_back(std::move(proposal));
  }
  return {.action = set.action, .waits = true};
}

void Requests::raise(const Request& request) {
  const pg::Arena memory;
  const pg::AllocateIn scope(memory);
  const Datum id = Int64GetDatum(batch_.dry_run ? 0 : batch_.entity.draw_numbers("er_request_ids"));
  requests_.insert({id, pg::make_text(name_of(request.action)), pg::make_text(request.status),
                    pg::make_array(request.records), pg::make_array(request.old_ids), pg::make_array(request.groups),
                    Int64GetDatum(batch_.id)});
  for (const int64_t record : request.records) pending_.insert({Int64GetDatum(record), id});
  ++raised_count_;
}

void Requests::store() {
  for (const int64_t id : std::exchange(unrepeated_, {})) settle(id, "superseded");
  for (const Request& request : std::exchange(to_raise_, {})) {
    check_interrupts();
    raise(request);
  }
  requests_.sync();
  pending_.sync();
}

}  // namespace er::identity

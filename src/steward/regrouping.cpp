#include "steward/regrouping.h"

#include <algorithm>
#include <string>

#include "base/vectors.h"
#include "pg/row.h"
#include "pg/value.h"

extern "C" {
#include <access/htup_details.h>
#include <utils/typcache.h>
}

namespace er::steward {

namespace {

[[noreturn]] void refuse(const char* problem) {
  throw Error(sqlstate::invalid_parameter_value, concat("records ", problem),
              "Give (source, key) rows, as in ARRAY[('crm', '17'), ('web', 'ana84')].");
}

// The source and the key in a row, whose two fields may be of any type.
std::pair<std::string, std::string> source_and_key(pg::Value row) {
  if (!row) refuse("holds a NULL");
  HeapTupleData tuple{};
  TupleDesc descriptor = pg::call([&] {
    tuple.t_data = DatumGetHeapTupleHeader(*row);
    tuple.t_len = HeapTupleHeaderGetDatumLength(tuple.t_data);
    return lookup_rowtype_tupdesc_copy(HeapTupleHeaderGetTypeId(tuple.t_data), HeapTupleHeaderGetTypMod(tuple.t_data));
  });
  if (descriptor->natts != 2) refuse("holds a row that has not two fields");

  pg::Row fields(2);
  pg::call([&] { heap_deform_tuple(&tuple, descriptor, fields.values(), fields.nulls()); });
  if (!fields[0] || !fields[1]) refuse("holds a NULL");
  const auto text_of = [&](int field) {
    return std::string(pg::Printer(TupleDescAttr(descriptor, field)->atttypid)(*fields[field]));
  };
  return {text_of(0), text_of(1)};
}

}  // namespace

void gather_live_cluster(store::Scope& scope, GlobalId id) {
  const size_t count_before = scope.gathered().size();
  scope.gather_cluster(id);
  if (scope.gathered().size() > count_before) return;
  throw Error(sqlstate::undefined_object,
              concat("entity ", quoted_name(scope.records().view.config.entity), " has no live ID ", id),
              "If it was merged or split, er.resolve gives the IDs that its records have now.");
}

RecordList Regrouping::members_of(GlobalId id) const {
  RecordList members;
  std::ranges::copy_if(records(), std::back_inserter(members), [&](store::RecordNo it) { return id_of(it) == id; });
  return members;
}

RecordList Regrouping::take_cluster(GlobalId id) {
  const ptrdiff_t count_before = std::ssize(records());
  gather_live_cluster(scope_, id);
  return {records().begin() + count_before, records().end()};
}

RecordList Regrouping::take_records(Datum rows) {
  std::vector<std::pair<std::string, std::string>> names;
  for (const pg::Value row : pg::elements_of(rows)) names.push_back(source_and_key(row));
  if (names.empty()) refuse("is empty");

  RecordList group;
  for (const auto& [source, key] : names) {
    const pg::StoredRow* record = scope_.records().keyed(pg::make_text(source), pg::make_text(key));
    if (record != nullptr) take(group.emplace_back(scope_.layout().number_of(*record)));
    if (record == nullptr || !scope_.was_in_xref(group.back())) {
      throw Error(sqlstate::undefined_object,
                  concat("source ", quoted_name(source), " has no active record ", quoted_name(key)),
                  "Name records as the entity's table \"xref\" lists them.");
    }
  }
  sort_and_drop_repeats(group);
  return group;
}

std::string Regrouping::name_of(store::RecordNo record) {
  const pg::RowView row = row_of(record);
  return concat("record ", quoted_name(scope_.layout().key_of(row)), " of source ",
                quoted_name(scope_.layout().source_of(row)));
}

RecordLists Regrouping::remainders(const RecordList& leaving) const {
  RecordList left = records();
  std::erase_if(left,
                [&](store::RecordNo it) { return id_of(it) == no_id || std::ranges::binary_search(leaving, it); });
  std::ranges::sort(left, {}, [&](store::RecordNo it) { return std::pair(id_of(it), it); });
  RecordLists groups;
  for (auto first = left.begin(); first != left.end();) {
    const auto end = std::find_if(first, left.end(), [&](store::RecordNo it) { return id_of(it) != id_of(*first); });
    groups.add({std::exchange(first, end), end});
  }
  return groups;
}

identity::AssignedIds Regrouping::carry_out(store::Output& output, const Order& order) {
  scope_.seal([](Node, pg::RowView) {});
  std::vector<Node> clusters(scope_.size(), no_node);
  for (size_t i = 0; i < order.groups.size(); ++i) {
    const auto group = order.groups[i];
    Node least = no_node;
    for (const store::RecordNo record : group) least = std::min(least, scope_.node_of(record));
    for (const store::RecordNo record : group) clusters[scope_.node_of(record)] = least;
  }

  std::vector<identity::Claim> granted;
  granted.reserve(order.kept_ids.size());
  for (const auto& [id, group] : order.kept_ids)
    granted.push_back({id, clusters[scope_.node_of(order.groups[group].front())]});

  const auto judge = [&](const identity::ChangeSet& set) -> identity::Verdict {
    const identity::Action action = set.tally.action();
    if (action == identity::Action::none) return {action};
    return {order.action == identity::Action::none ? action : order.action, order.persist};
  };
  return identity::assign_ids(scope_.records().view, output, scope_, clusters, judge, granted);
}

}  // namespace er::steward

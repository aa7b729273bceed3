#include "model/checker.h"

#include <algorithm>
#include <utility>

namespace er::test {
namespace {

// For each table, the columns to compare and the rest of the query.
const std::map<std::string, std::pair<std::string, std::string>> queries = {
    {"records",
     {"source_name, source_key, CASE er_state WHEN 'a' THEN name ELSE left(name, 2) END, email, phone, tax, seen, "
      "boss, record_state IN ('partial', 'deleted')",
      " JOIN (SELECT source_name, source_key, er_state FROM m.er_records) stored USING (source_name, source_key)"}},
    {"violations", {"source_name, source_key", " WHERE dataset IS NULL"}},
    {"common_keys", {"rule, records", ""}},
    {"reviews", {"source_a, key_a, source_b, key_b, rule", ""}},
    {"rejects", {"DISTINCT source_name, source_key", " WHERE dataset IS DISTINCT FROM 'address'"}},
    {"match_model", {"item, value, attribute, level, m, u", " WHERE item IN ('records', 'block', 'level')"}},
    {"xref", {"source_name, source_key, global_id", ""}},
    {"requests", {"feed.line_of(action, records_after)", " WHERE status = 'pending'"}},
    {"decisions", {"count(*)", ""}},
    {"golden", {"global_id, name, email, phone, tax, seen, boss, boss_global_id", ""}},
    {"lineage", {"global_id, attribute, source_name, source_key", " WHERE rule <> 'override'"}},
    {"golden_address", {"global_id, city", ""}},
};

}  // namespace

void require_equal(const Table& actual, const Table& expected, const std::string& what) {
  std::string differences;
  const auto list = [&](const Table& a, const Table& b, const char* label) {
    std::vector<std::string> lines;
    std::ranges::set_difference(a, b, std::back_inserter(lines));
    lines.resize(std::min<size_t>(lines.size(), 10));
    for (const std::string& line : lines) differences += concat("\n  ", label, line);
  };
  list(expected, actual, "missing:    ");
  list(actual, expected, "unexpected: ");
  require(differences.empty(), concat(what, " is as expected", differences));
}

void require(bool holds, const std::string& claim) {
  if (!holds) throw std::runtime_error("It does not hold that " + claim);
}

Tables staged_tables(const State& state) {
  Tables tables = {{"records", {}}, {"rejects", {}}, {"violations", {}}};
  for (const auto& [key, record] : state.records) {
    Values v = record.values;
    // A reapply that withholds a record may or may not have cleansed it first.
    if (v[name] && record.state != Record::active) v[name] = v[name]->substr(0, 2);
    tables["records"].insert(line_of(
        {key.source, key.key, v[0], v[1], v[2], v[3], v[4], v[5], record.state == Record::deleted ? "t" : "f"}));
    for (const bool is_warned : {record.raw[tax] == bad_number, state.doubts(record), record.lacks_boss}) {
      if (record.state == Record::active && is_warned) tables["violations"].insert(line_of({key.source, key.key}));
    }
  }
  for (const auto& [key, rows] : state.rejects) tables["rejects"].insert(line_of({key.source, key.key}));
  return tables;
}

Tables merged_tables(const State& state) {
  Tables tables = {{"xref", {}}, {"requests", {}}, {"reviews", {}}, {"common_keys", {}}, {"match_model", state.model}};
  tables["decisions"] = {concat(state.decisions.size())};
  for (const auto& [key, id] : state.xref) tables["xref"].insert(line_of({key.source, key.key, text_of(id)}));
  for (const ChangeSet& request : state.requests) tables["requests"].insert(line_of(request, state));
  for (const auto& [pair, rule] : state.reviews) {
    tables["reviews"].insert(line_of({pair.first.source, pair.first.key, pair.second.source, pair.second.key, rule}));
  }
  for (const auto& [rule, count] : state.common_keys) tables["common_keys"].insert(concat(rule, " ", count));
  return tables;
}

Tables published_tables(const State& state, const World& world) {
  Tables tables = {{"golden", {}}, {"lineage", {}}, {"golden_address", {}}};
  for (const auto& [id, entity] : state.entities()) {
    const Values v = golden_values(entity, state, world);
    tables["golden"].insert(
        line_of({text_of(id), v[0], v[1], v[2], v[3], v[4], v[5], text_of(id_of_boss(entity, state, world))}));
    Winners winners = winners_of(entity, state, world);
    for (const Decision& decision : state.decisions) {
      if (entity.contains(decision.carrier)) winners[decision.attribute].reset();
    }
    for (size_t i = 0; i < v.size(); ++i) {
      if (!v[i] || !winners[i]) continue;
      tables["lineage"].insert(line_of({text_of(id), attribute_names[i], winners[i]->source, winners[i]->key}));
    }
  }
  Table& addresses = tables["golden_address"];
  for (const auto& [key, address] : state.addresses) {
    const auto owner = state.xref.find({key.source, address.owner});
    if (owner == state.xref.end() || owner->second == no_id) continue;
    const std::string line = line_of({text_of(owner->second), address.city});
    if (world.keeps_all_addresses || !addresses.contains(line)) addresses.insert(line);
  }
  return tables;
}

Tables tables_of(const State& state, const World& world) {
  Tables tables = staged_tables(state);
  tables.merge(merged_tables(state));
  tables.merge(published_tables(state, world));
  return tables;
}

void Checker::name_new_ids(State& state) {
  std::map<Key, Id> xref = hub_.xref();
  for (const auto& [unnamed, members] : state.entities()) {
    if (unnamed < first_unnamed_id) continue;
    const Key& first = *members.begin();
    const Id id = xref[first];
    require(id != no_id && issued_.insert(id).second, concat(first.source, " ", first.key, " has a new ID, not ", id));
    for (const Key& key : members) state.xref[key] = id;
    for (ChangeSet& request : state.requests) {
      if (auto old = request.before.extract(unnamed)) request.before[id] = old.mapped();
    }
  }
}

void Checker::read_published(Tables& tables) {
  for (const char* name : {"golden", "lineage", "golden_address"}) tables[name] = read(name);
}

Table Checker::read(const std::string& name) {
  return hub_.table(concat("SELECT ", queries.at(name).first, " FROM m.", name, queries.at(name).second));
}

Tables Checker::after_batch(Id batch, Tables expected) {
  const Table old_golden = tables_["golden"];
  expected.merge(tables_);
  tables_ = expected;
  nothing_changed();
  only_differences_were_written(batch, old_golden);
  const std::map<Key, Id> xref = hub_.xref();
  xref_changes_are_logged(batch, xref);
  xref_ = xref;
  std::map<Id, Group> members;
  for (const auto& [key, id] : xref) members[id].insert(key);
  members.erase(no_id);
  members.merge(last_members_);
  last_members_ = members;
  latest_batch_ = batch;
  return tables_;
}

void Checker::nothing_changed() {
  for (const char* name : {"records", "rejects", "violations", "common_keys", "match_model", "xref", "requests",
                           "reviews", "decisions", "golden", "lineage", "golden_address"}) {
    require_equal(read(name), tables_[name], name);
  }
}

// A row that is as it was has the same batch_id and is the same tuple; any other has this batch's.
void Checker::only_differences_were_written(Id batch, const Table& old_golden) {
  std::map<std::string, std::string> versions;
  for (const std::string name : {"golden", "xref"}) {
    for (Row row : hub_.rows(concat("SELECT batch_id, xmin, ", queries.at(name).first, " FROM m.", name))) {
      const std::string line = concat(name, " ", line_of({row.begin() + 2, row.end()}));
      versions[line] = line_of({row[0], row[1]});
      const bool is_old = row_versions_.contains(line);
      require(is_old ? allows_rewrites_ || versions[line] == row_versions_[line] : row[0] == text_of(batch),
              concat(line, is_old ? " is left alone" : " names its batch"));
    }
  }
  row_versions_ = versions;
  if (std::exchange(allows_rewrites_, false)) return;

  std::map<std::string, std::string> changes;
  for (const std::string& line : old_golden) {
    if (!tables_["golden"].contains(line)) changes[line.substr(0, line.find(' '))] = "delete";
  }
  for (const std::string& line : tables_["golden"]) {
    const std::string id = line.substr(0, line.find(' '));
    const char* change = changes.contains(id) ? "update" : "insert";
    if (!old_golden.contains(line)) changes[id] = change;
  }
  Table expected;
  for (const auto& [id, change] : changes) expected.insert(line_of({id, change}));
  require_equal(
      hub_.table(concat("SELECT global_id, change FROM m.changes WHERE relation = 'golden' AND batch_id = ", batch)),
      expected, "changes");
}

// An ID that has lost records to others names them as its successors, and itself if it lives on.
void Checker::xref_changes_are_logged(Id batch, const std::map<Key, Id>& xref) {
  std::map<Id, std::pair<Group, Group>> members;
  for (const auto& [key, id] : xref_) members[id].first.insert(key);
  for (const auto& [key, id] : xref) members[id].second.insert(key);
  Table expected;
  for (const auto& [id, change] : members) {
    const auto& [before, after] = change;
    if (before == after) continue;
    std::set<Id> successors;
    for (const Key& key : before) {
      if (id != no_id && xref.contains(key) && xref.at(key) != no_id && xref.at(key) != id)
        successors.insert(xref.at(key));
    }
    if (!successors.empty() && !after.empty()) successors.insert(id);
    Row line = {text_of(id), before.empty() ? "insert" : after.empty() ? "delete" : "update"};
    std::ranges::transform(successors, std::back_inserter(line), text_of);
    expected.insert(line_of(line));
  }
  require_equal(hub_.table(concat("SELECT global_id, concat_ws(' ', change, array_to_string(successors, ' ')) ",
                                  "FROM m.changes WHERE relation = 'xref' AND batch_id = ", batch)),
                expected, "the log of xref's changes");
}

void Checker::actions_are_logged(Id batch, const std::map<Id, std::string>& actions) {
  for (const Row& row : hub_.rows(
           concat("SELECT global_id, action FROM m.changes WHERE global_id IS NOT NULL AND batch_id = ", batch))) {
    const auto action = actions.find(std::stoll(*row[0]));
    require(action == actions.end() || action->second.empty() || row[1] == action->second,
            concat("changes has the action for ID ", line_of(row)));
  }
}

void Checker::run_again_writes_nothing(const std::string& arguments) {
  hub_.change("BEGIN");
  const Table before = hub_.table("TABLE consumer.writes");
  hub_.call("run", arguments);
  require_equal(hub_.table("TABLE consumer.writes"), before, "the count of rows written by a quiet run");
  hub_.change("ROLLBACK");
}

void Checker::verifies() { require_equal(hub_.table("SELECT * FROM er.verify('m')"), {}, "er.verify"); }

void Checker::past_reads_as(Id batch, const Tables& tables, bool only_xref) {
  for (const std::string name : {"golden", "xref", "golden_address"}) {
    if (only_xref && name != "xref") continue;
    const std::string function = concat("m.", name, "_as_of(", batch, ")");
    require_equal(hub_.table(concat("SELECT ", queries.at(name).first, " FROM ", function)), tables.at(name), function);
  }
}

void Checker::past_is_refused(Id batch) {
  for (const char* function : {"golden_as_of", "changes_since"}) {
    require(hub_.refusal_of(concat("SELECT FROM m.", function, "(", batch, ")")).has_value(),
            concat(function, " refuses pruned history"));
  }
}

// Of the live IDs, which are many and alike, it tries the latest few.
void Checker::ids_resolve() {
  const std::map<Key, Id>& xref = xref_;
  std::set<Id> live;
  for (const auto& [key, id] : xref) live.insert(id);
  Table expected;
  std::string ids;
  for (const auto& [id, members] : last_members_) {
    if (live.contains(id) && id + 10 < *live.rbegin()) continue;
    ids += concat(ids.empty() ? "" : ",", id);
    std::set<Id> successors;
    for (const Key& key : members) successors.insert(xref.contains(key) ? xref.at(key) : no_id);
    successors.erase(no_id);
    for (const Id successor : successors) expected.insert(concat(id, " ", successor));
  }
  require_equal(hub_.table(concat("SELECT id, er.resolve('m', id) FROM unnest('{", ids, "}'::bigint[]) id")), expected,
                "er.resolve");
}

void Checker::consumer_catches_up() {
  hub_.change(concat("CALL consumer.catch_up(", consumed_batch_, ")"));
  consumed_batch_ = latest_batch_;
}

}  // namespace er::test

#include "model/hub.h"

#include <fstream>
#include <sstream>

namespace er::test {
namespace {

template <typename Items, typename Show>
std::string joined(const Items& items, const std::string& separator, const Show& show) {
  std::string text;
  for (const auto& item : items) text += (&item == &*items.begin() ? "" : separator) + show(item);
  return text;
}

std::string list_of(const std::vector<Attribute>& attributes) {
  return joined(attributes, ", ", [](Attribute attribute) { return attribute_names[attribute]; });
}

std::string boolean(bool value) { return value ? "true" : "false"; }

std::string call_of(const std::string& procedure, const std::string& arguments) {
  return concat("CALL er.", procedure, "('m'", arguments.empty() ? "" : ", ", arguments, ")");
}

}  // namespace

Value text_of(Id id) { return id == no_id ? Value() : std::to_string(id); }

std::string line_of(const Row& row) {
  return joined(row, " ", [](const Value& value) { return value.value_or("-"); });
}

std::string line_of(const ChangeSet& request, const State& state) {
  std::set<Group> clusters;
  for (Group cluster : request.after) {
    std::erase_if(cluster, [&](const Key& key) { return !state.records.contains(key); });
    if (!cluster.empty()) clusters.insert(cluster);
  }
  return concat(request.action, " ", joined(clusters, " ", [](const Group& cluster) {
                  return joined(cluster, "+", [](const Key& key) { return key.source + key.key; });
                }));
}

std::string array_of(const Group& records) {
  const auto show = [](const Key& key) { return concat("(", literal(key.source), ", ", literal(key.key), ")"); };
  return concat("ARRAY[", joined(records, ", ", show), "]");
}

Hub::Hub() : script_("\\i test/model/setup.sql\n") {
  std::ostringstream setup;
  setup << std::ifstream("test/model/setup.sql").rdbuf();
  database_.run(setup.str());
}

void Hub::change(const std::string& sql) {
  script_ += sql + ";\n";
  database_.run(sql);
}

Id Hub::call(const std::string& procedure, const std::string& arguments) {
  change(call_of(procedure, arguments));
  return static_cast<Id>(database_.number("SELECT coalesce(max(batch_id), 0) FROM m.batches"));
}

Value Hub::refusal(const std::string& procedure, const std::string& arguments) {
  return refusal_of(call_of(procedure, arguments));
}

Value Hub::refusal_of(const std::string& sql) try {
  change(sql);
  return std::nullopt;
} catch (const SqlError& error) {
  return error.sqlstate;
}

void Hub::land(const std::string& source, const std::map<std::string, std::vector<Incoming>>& rows) {
  change(concat("INSERT INTO feed.", source, " VALUES ", joined(rows, ", ", [](const auto& keyed) {
                  return joined(keyed.second, ", ", [&](const Incoming& row) {
                    return concat("(", literal(keyed.first), ", ", joined(row.values, ", ", literal), ", ", row.version,
                                  ", ", boolean(row.gone), ")");
                  });
                })));
}

void Hub::land(const std::string& source, const std::string& key, const Address& address) {
  change(concat("INSERT INTO feed.", source, "_address VALUES (", literal(key), ", ", literal(address.owner), ", ",
                literal(address.city), ")"));
}

void Hub::land(const std::map<Pair, int>& pairs) {
  unland("pairs", std::nullopt);
  if (pairs.empty()) return;
  change("INSERT INTO feed.pairs VALUES " + joined(pairs, ", ", [](const auto& scored) {
           const auto& [a, b] = scored.first;
           return concat("(", joined(Row{b.source, b.key, a.source, a.key}, ", ", literal), ", ", scored.second, ")");
         }));
}

void Hub::unland(const std::string& table, const Value& key) {
  change(concat("DELETE FROM feed.", table, key ? " WHERE id = " + literal(key) : ""));
}

void Hub::configure(const std::string& name, const Source& source) {
  call("add_source",
       concat(literal(name), ", 'feed.", name, "', 'id', deleted_when => 'gone', priority => ", source.priority,
              source.is_delta ? ", load => 'delta'" : "", ", delete_mode => ", literal(source.delete_mode),
              source.has_sequence ? ", sequence_column => 'version', updated_column => 'updated'" : "",
              source.rejects_bad_values ? ", on_bad_value => 'reject'" : "",
              source.is_duplicate_free ? ", duplicate_free => true" : ""));
  call("add_source",
       concat(literal(name), ", 'feed.", name, "_address', 'id', dataset => 'address', parent_key => 'owner'"));
}

void Hub::configure(const std::string& name, const MatchRule& rule) {
  call("add_match_rule", concat(literal(name), ", ", literal(list_of(rule.keys)), ", max_shared => ", rule.max_shared,
                                rule.is_case_sensitive ? ", case_sensitive => true" : "",
                                rule.needs_different_seen ? ", condition => 'a.seen > b.seen'" : "",
                                rule.is_for_review ? ", review => true" : ""));
}

void Hub::configure(const std::string& action, const Policy& policy) {
  change(concat("UPDATE m.guid_policy SET persist_guid = ", boolean(policy.persists),
                ", manual_approval = ", boolean(policy.needs_approval),
                ", persist_manual_action = ", boolean(policy.persists_manually), " WHERE action = ", literal(action)));
}

void Hub::configure(const std::string& source, Attribute attribute, const Trust& trust) {
  call("set_trust",
       concat(literal(source), ", ", literal(attribute_names[attribute]), ", ", trust.max,
              trust.decay == 0 ? "" : concat(", ", trust.min, ", '", trust.decay, " days', ", literal(trust.curve))));
}

void Hub::configure(const std::vector<SurvivorshipRule>& rules) {
  const std::array<std::string, 8> techniques = {"longest",
                                                 "shortest",
                                                 "most_frequent",
                                                 "most_frequent_nonblank",
                                                 "latest(seen)",
                                                 "max(tax)",
                                                 "prefer(source_name, 'b')",
                                                 "most_trusted"};
  call("set_survivorship", literal(joined(rules, "; ", [&](const SurvivorshipRule& rule) {
         return concat("(", list_of(rule.target), ")", rule.includes_missing ? " INCLUDING MISSING: " : ": ",
                       joined(rule.steps, " THEN ", [&](Technique step) { return techniques.at(size_t(step)); }));
       })));
}

Table Hub::table(const std::string& sql) {
  Table lines;
  for (const Row& row : rows(sql)) lines.insert(line_of(row));
  return lines;
}

Group Hub::erased() {
  Group keys;
  for (const Row& row : rows("TABLE feed.erased")) keys.insert({*row[0], *row[1]});
  return keys;
}

std::map<Key, Id> Hub::xref() {
  std::map<Key, Id> ids;
  for (const Row& row : rows("SELECT source_name, source_key, global_id FROM m.xref")) {
    ids[{*row[0], *row[1]}] = row[2] ? std::stoll(*row[2]) : no_id;
  }
  return ids;
}

}  // namespace er::test

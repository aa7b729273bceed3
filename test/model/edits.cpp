// The moves that change the landing tables and the configuration. Values are few, so that records often meet.
#include <algorithm>

#include "model/series.h"

namespace er::test {
namespace {

constexpr size_t keys_per_source = 7;
constexpr size_t people_at_hand = 5;

}  // namespace

void Series::choose_modes(Source& source) {
  source.is_delta = one_in(3);
  source.rejects_bad_values = one_in(2);
  source.is_duplicate_free = one_in(5);
  source.delete_mode = one_in(6) ? "ignore" : options_.has_stewards && one_in(5) ? "direct" : "consensus";
}

void Series::set_up() {
  std::array priorities = {1, 2, 3};
  std::swap(priorities[0], any_of(priorities));
  for (const std::string source_name : {"a", "b", "c"}) {
    Source& source = world_.sources[source_name];
    source.has_sequence = one_in(2);
    choose_modes(source);
    source.priority = priorities.at(world_.sources.size() - 1);
    hub_.configure(source_name, source);
  }
  for (const char* action :
       {"add", "delete", "merge", "merge_and_add", "split", "split_and_merge", "create", "rearrange"}) {
    world_.policies[action] = {};
  }
  options_.has_fuzzy_rule ? edit_fuzzy_rule() : hub_.configure("email", world_.match_rules["email"] = {{email}});

  // Without the reference, an attribute that nothing fills stands in for its column.
  options_.has_references ? edit_reference() : void(hub_.call("add_column", "'boss_global_id', 'bigint'"));
  hub_.change("ALTER TABLE consumer.golden ADD boss_global_id bigint");
  if (options_.has_references) deals_.emplace(hub_);
  if (one_in(2)) edit_trust();
  if (options_.background > 0) add_background();
}

void Series::add_background() {
  for (auto& [source_name, source] : world_.sources) {
    for (size_t i = 0; i < options_.background / world_.sources.size(); ++i) {
      Values values = {concat("n", i), concat(i, source_name == "c" ? "@c" : "@ab")};
      for (const Attribute attribute : {name, email, phone}) {
        if (options_.has_fuzzy_rule) values[attribute] = value_of_person(people_at_hand + i, attribute);
      }
      source.landing[concat("z", i)] = {{values}};
    }
    hub_.land(source_name, source.landing);
  }
}

Key Series::random_key() { return {any_of(world_.sources).first, concat("k", below(keys_per_source))}; }

Value Series::random_value(Attribute attribute) {
  if (one_in(attribute == name || attribute == seen ? 6 : 2)) return std::nullopt;
  switch (attribute) {
    case name:
      return any_of(std::array{"Al", "Ann", "ANN", "Anna", "Bo", " "});
    case email:
      return concat(one_in(4) ? "E" : "e", below(6), "@x");
    case phone:
      return concat("55", below(7));
    case boss:
      return one_in(3) ? Value() : random_key().key;
    default:
      return std::to_string(below(4));
  }
}

// Mostly a small change to the row that has landed, if one has.
Incoming Series::random_row(const Source& source, const std::string& key) {
  const bool is_update = source.landing.contains(key) && !one_in(4);
  Incoming row = is_update ? source.landing.at(key).back() : Incoming();
  const Attribute changed = any_of(all_attributes);
  const size_t person = below(people_at_hand);
  for (const Attribute attribute : all_attributes) {
    if (!is_update || attribute == changed || row.values[attribute] == bad_number) {
      row.values[attribute] = options_.has_fuzzy_rule ? value_of_person(person, attribute) : random_value(attribute);
    }
  }
  row.version = source.has_sequence ? row.version + static_cast<int>(below(4)) - 1 : 0;
  row.gone = false;
  return row;
}

void Series::edit_record() {
  const auto [source_name, key] = random_key();
  Source& source = world_.sources.at(source_name);
  std::vector<Incoming> rows = {random_row(source, key)};
  const auto stored = state_.records.find({source_name, key});
  switch (below(14)) {
    case 0:
    case 1:
    case 2:
      rows.clear();
      break;
    case 3:
      rows[0] = {{}, rows[0].version, true};
      break;
    case 4:
      rows[0].values[tax] = bad_number;
      break;
    case 5:  // the same key twice
      rows.push_back(one_in(2) ? rows[0] : random_row(source, key));
      for (Incoming& row : rows) row.values[name] = "Twin";
      break;
    case 6:  // as it was, which is how a deleted record returns
    case 7:
      if (stored != state_.records.end()) rows[0] = {stored->second.raw, stored->second.version};
      break;
    default:
      break;
  }
  if (source.landing.erase(key) > 0) hub_.unland(source_name, key);
  if (!rows.empty()) hub_.land(source_name, {{key, source.landing[key] = rows}});
}

void Series::edit_address() {
  auto& [source_name, source] = any_of(world_.sources);
  const std::string key = concat("h", below(4));
  const Address address{concat("k", below(keys_per_source)), any_of(std::array{"Oslo", "Rome", "Bern"})};
  if (source.addresses.erase(key) > 0) hub_.unland(source_name + "_address", key);
  if (!one_in(4)) hub_.land(source_name, key, source.addresses[key] = address);
}

void Series::empty_delta() {
  auto& [source_name, source] = any_of(world_.sources);
  if (!source.is_delta || state_.records.empty()) return;
  source.landing.clear();
  hub_.unland(source_name, std::nullopt);
}

void Series::edit_match_rule() {
  const std::map<std::string, std::vector<Attribute>> keys = {
      {"email", {email}}, {"name_tax", {name, tax}}, {"phone", {phone}}};
  const auto& [rule_name, rule_keys] = any_of(keys);
  if (one_in(4)) {
    world_.tax_conflicts = !world_.tax_conflicts;
    hub_.call(world_.tax_conflicts ? "add_conflict_rule" : "drop_rule",
              world_.tax_conflicts ? "'one_tax', 'tax'" : "'one_tax'");
  } else if (one_in(4) && world_.match_rules.erase(rule_name) > 0) {
    hub_.call("drop_rule", literal(rule_name));
  } else {
    hub_.configure(rule_name, world_.match_rules[rule_name] = {rule_keys, one_in(2) ? 100 : 2 + below(2), one_in(4),
                                                               one_in(3), one_in(4)});
  }
  ++configuration_;
}

void Series::edit_pairs() {
  if (!world_.has_pair_rule || one_in(12)) {
    world_.has_pair_rule = !world_.has_pair_rule;
    hub_.call(world_.has_pair_rule ? "add_match_pairs" : "drop_rule",
              literal(pair_rule) + (world_.has_pair_rule ? concat(", 'feed.pairs', ", merge_at, ", ", review_at) : ""));
    ++configuration_;
  }
  const Key a = random_key();
  const Key b = random_key();
  if (!world_.pairs.empty() && one_in(4)) {
    world_.pairs.erase(Pair(any_of(world_.pairs).first));
  } else if (a != b) {
    world_.pairs[std::minmax(a, b)] = 1 + static_cast<int>(below(best_score));
  }
  hub_.land(world_.pairs);
}

void Series::edit_quality_rule() {
  ++configuration_;
  QualityRules& rules = world_.quality;
  if (one_in(3)) {
    rules.doubts_phone = !rules.doubts_phone;
    rules.doubts_phone ? hub_.call("add_check", concat("'doubt', $$phone <> '", doubtful_phone,
                                                       "'$$, 'warn', downgrade => 0.5, suite => 'checks'"))
                       : hub_.call("drop_rule", "'doubt'");
  } else if (one_in(2)) {
    rules.cuts_names = !rules.cuts_names;
    rules.cuts_names ? hub_.call("add_cleanser", "'cut', 'name', 'left(name, 2)', suite => 'names'")
                     : hub_.call("drop_rule", "'cut'");
  } else if (rules.refused_seen && one_in(2)) {
    rules.refused_seen.reset();
    hub_.call("drop_rule", "'sane'");
  } else {
    rules.refused_seen = std::to_string(below(4));
    hub_.call("add_check", concat("'sane', 'seen <> ", *rules.refused_seen, "', suite => 'checks'"));
  }
}

// No source fills it, but it puts every record through each step again.
void Series::edit_columns() {
  ++configuration_;
  world_.has_spare_column = !world_.has_spare_column;
  world_.has_spare_column ? hub_.call("add_column", "'spare', 'date'") : hub_.call("drop_column", "'spare'");
  hub_.change(concat("ALTER TABLE consumer.golden ", world_.has_spare_column ? "ADD spare date" : "DROP spare"));
}

void Series::edit_survivorship() {
  ++configuration_;
  if (one_in(4)) {
    world_.keeps_all_addresses = !world_.keeps_all_addresses;
    hub_.call("set_survivorship",
              concat("NULL, dataset => 'address', keep => ", world_.keeps_all_addresses ? "'all'" : "'distinct'"));
    return;
  }
  world_.survivorship.assign(1 + below(4), {});
  for (SurvivorshipRule& rule : world_.survivorship) {
    rule.target = one_in(3) ? std::vector{email, phone} : std::vector{any_of(all_attributes)};
    rule.includes_missing = one_in(5);
    rule.steps.resize(1 + below(2));
    for (Technique& step : rule.steps) step = one_in(4) ? Technique::most_trusted : static_cast<Technique>(below(7));
  }
  hub_.configure(world_.survivorship);
}

// For one attribute, which then survives by it. Only a source with a sequence has the ages that a decay needs.
void Series::edit_trust() {
  ++configuration_;
  const Attribute attribute = any_of(std::array{name, phone, seen});
  for (auto& [source_name, source] : world_.sources) {
    if (source.is_dropped || one_in(5)) continue;
    Trust& trust = source.trust[attribute] = {.max = 20 * static_cast<int>(2 + below(4))};
    if (source.has_sequence && !one_in(5)) {
      trust = {trust.max, 20 * static_cast<int>(below(3)), 4 << below(4), any_of(std::array{"linear", "risl", "sirl"})};
    }
    hub_.configure(source_name, attribute, trust);
  }
  world_.survivorship.push_back({{attribute}, {Technique::most_trusted}});
  hub_.configure(world_.survivorship);
}

void Series::edit_source() {
  auto& [source_name, source] = any_of(world_.sources);
  auto& [other_name, other] = any_of(world_.sources);
  ++configuration_;
  if (Source& last = world_.sources.at("c"); last.is_dropped || one_in(8)) {
    last.is_dropped = !last.is_dropped;
    last.is_enabled = true;
    last.trust.clear();
    last.is_dropped ? void(hub_.call("drop_source", "'c'")) : hub_.configure("c", last);
  } else if (!source.is_enabled || one_in(4)) {
    source.is_enabled = !source.is_enabled;
    hub_.call("enable_source", concat(literal(source_name), source.is_enabled ? ", true" : ", false"));
  } else {
    choose_modes(source);
    std::swap(source.priority, other.priority);
    hub_.configure(source_name, source);
    hub_.configure(other_name, other);
  }
}

void Series::edit_policy() {
  auto& [action, policy] = any_of(world_.policies);
  hub_.configure(action, policy = {!one_in(3), options_.has_stewards && one_in(2), !one_in(3)});
  ++configuration_;
}

void Series::edit_memory() {
  hub_.change(one_in(2) ? "SET er.work_mem = '64kB'; SET er.batch_size = 2" : "RESET er.work_mem; RESET er.batch_size");
}

}  // namespace er::test

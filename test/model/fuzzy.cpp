// The moves of a series with a fuzzy rule. The reference has no scorer: it takes its clusters from a rebuild.
#include "model/series.h"

namespace er::test {
namespace {

std::string word_of(size_t number) {
  const std::array syllables = {"an", "bel", "cor", "dra", "fin", "gar", "hol", "jo", "lin", "mor", "ros"};
  std::string word;
  for (size_t digits = number * 389 % 1331 + 1331; digits > 1; digits /= 11) word += syllables.at(digits % 11);
  return word;
}

}  // namespace

// With gaps, typos, and now and then somebody else's value.
Value Series::value_of_person(size_t person, Attribute attribute) {
  if (attribute != name && attribute != email && attribute != phone) return random_value(attribute);
  if (one_in(6)) return std::nullopt;
  if (one_in(8)) ++person;
  std::string value = attribute == name    ? word_of(person)
                      : attribute == email ? word_of(person + 500) + "@example.org"
                                           : concat(5550000 + person * 7919 % 10000);
  if (one_in(3)) value.erase(3 + below(3), 1);
  return value;
}

void Series::edit_fuzzy_rule() {
  ++configuration_;
  if (!world_.fuzzy_training.empty() && one_in(8)) {
    world_.fuzzy_training.clear();
    hub_.call("drop_rule", "'alike'");
    return;
  }
  if (world_.fuzzy_training.empty() || one_in(3)) {
    world_.fuzzy_training = concat("'name: name, email: email, phone: phone", one_in(2) ? ", tax: exact'" : "'",
                                   one_in(2) ? ", block => 'start(name); start(email); phone'" : "",
                                   one_in(2) ? concat(", max_block => ", 3 + below(3)) : "");
  }
  hub_.call("add_fuzzy_rule", concat("'alike', ", world_.fuzzy_training,
                                     any_of(std::array{"", ", merge_at => 0.3", ", merge_at => 0.99"})));
}

void Series::train() {
  if (world_.fuzzy_training.empty()) return;
  const Id batch = hub_.call("train");
  read_model();
  progress_.settled_for = -1;
  finish(batch, Batch::other, {{"match_model", state_.model}});
}

void Series::read_model() {
  state_.model = checker_.read("match_model");
  state_.model_training = world_.fuzzy_training;
}

// What matching everything gives under the model that the hub has now. A pending request stands for its clusters.
std::set<Group> Series::clusters_of_rebuild() {
  if (state_.model.empty() || state_.model_training != world_.fuzzy_training) read_model();
  hub_.change("BEGIN");
  hub_.call("merge_records", "rebuild => true");
  std::map<std::string, Group> clusters;
  for (const Row& row : hub_.rows("TABLE feed.clusters")) clusters[*row[0]].insert({*row[1], *row[2]});
  state_.reviews.clear();
  for (const Row& row : hub_.rows("SELECT source_a, key_a, source_b, key_b, rule FROM m.reviews ORDER BY 1, 2, 3, 4")) {
    state_.reviews.push_back({{{*row[0], *row[1]}, {*row[2], *row[3]}}, *row[4]});
  }
  state_.common_keys.clear();
  for (const Row& row : hub_.rows("SELECT rule, records FROM m.common_keys")) {
    state_.common_keys.emplace(*row[0], std::stoul(*row[1]));
  }
  hub_.change("ROLLBACK");

  std::set<Group> all;
  for (const auto& [label, cluster] : clusters) all.insert(cluster);
  return all;
}

}  // namespace er::test

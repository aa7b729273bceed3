// What a user of the hub controls: the landing tables and the configuration.
#pragma once

#include <array>
#include <compare>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "support/database.h"

namespace er::test {

// `tax` and `seen` are integers of one digit, so they compare as their texts do. `tax` lands as text.
enum Attribute : size_t { name, email, phone, tax, seen };
inline const std::array<std::string, 5> attribute_names = {"name", "email", "phone", "tax", "seen"};
using Values = std::array<Value, 5>;

inline const std::string bad_number = "n/a";

struct Key {
  std::string source;
  std::string key;

  auto operator<=>(const Key&) const = default;
};
using Group = std::set<Key>;
using Pair = std::pair<Key, Key>;  // the lesser first

// An outside matcher's rule.
inline const std::string pair_rule = "scored";
inline constexpr int review_at = 2;
inline constexpr int merge_at = 4;
inline constexpr int best_score = 6;

struct Incoming {
  Values values;
  int version = 0;
  bool gone = false;

  bool operator==(const Incoming&) const = default;
};

// A row of the child dataset.
struct Address {
  std::string owner;
  std::string city;

  bool operator==(const Address&) const = default;
};

struct Source {
  bool is_delta = false;
  bool has_sequence = false;
  bool rejects_bad_values = false;
  bool is_duplicate_free = false;
  bool is_enabled = true;
  bool is_dropped = false;
  std::string delete_mode;
  int priority = 0;

  std::map<std::string, std::vector<Incoming>> landing;
  std::map<std::string, Address> addresses;
};

struct MatchRule {
  std::vector<Attribute> keys;
  size_t max_shared = 100;
  bool is_case_sensitive = false;
  bool needs_different_seen = false;  // its condition
  bool is_for_review = false;
};

enum class Technique { longest, shortest, most_frequent, most_frequent_nonblank, latest, max, prefer_b };

struct SurvivorshipRule {
  std::vector<Attribute> target;
  std::vector<Technique> steps;
  bool includes_missing = false;
};

struct Policy {
  bool persists = true;
  bool needs_approval = false;
  bool persists_manually = true;
};

struct World {
  std::map<std::string, Source> sources;
  std::map<std::string, MatchRule> match_rules;
  bool has_pair_rule = false;
  std::map<Pair, int> pairs;  // with their scores
  bool tax_conflicts = false;
  bool cuts_names = false;  // a cleanser
  Value refused_seen;       // a check
  bool has_spare_column = false;
  std::vector<SurvivorshipRule> survivorship;
  bool keeps_all_addresses = false;
  std::map<std::string, Policy> policies;  // by action
  Group erased;
};

}  // namespace er::test

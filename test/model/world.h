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
// `boss` holds the key of another record.
enum Attribute : size_t { name, email, phone, tax, seen, boss };
inline constexpr std::array all_attributes = {name, email, phone, tax, seen, boss};
inline const std::array<std::string, 6> attribute_names = {"name", "email", "phone", "tax", "seen", "boss"};
using Values = std::array<Value, 6>;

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

// Times are in days. A row was updated on the day of its version times this, as the landing tables' `updated` says.
inline constexpr int days_per_version = 4;

// `decay` is a power of two, so that the arithmetic is exact and ties are true ties.
struct Trust {
  int max = 0;
  int min = 0;
  int decay = 0;  // none
  std::string curve = "linear";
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
  std::map<Attribute, Trust> trust;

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

enum class Technique { longest, shortest, most_frequent, most_frequent_nonblank, latest, max, prefer_b, most_trusted };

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

inline const std::string doubtful_phone = "550";

struct QualityRules {
  bool cuts_names = false;    // a cleanser, in the suite `names`
  Value refused_seen;         // a check, in the suite `checks`
  bool doubts_phone = false;  // a warning that halves the record's trust, in the same

  bool operator==(const QualityRules&) const = default;
};

// From `boss` to a record of the entity itself.
struct Reference {
  bool only_warns = false;
  Value target_source;

  Key target(const std::string& source, const std::string& key) const { return {target_source.value_or(source), key}; }
};

struct World {
  std::map<std::string, Source> sources;
  std::map<std::string, MatchRule> match_rules;
  bool has_pair_rule = false;
  std::map<Pair, int> pairs;  // with their scores
  bool tax_conflicts = false;
  std::string fuzzy_training;  // the fuzzy rule's arguments that its model depends on; empty if there is no such rule
  QualityRules quality;
  std::optional<Reference> reference;
  bool has_spare_column = false;
  std::vector<SurvivorshipRule> survivorship;
  bool keeps_all_addresses = false;
  std::map<std::string, Policy> policies;  // by action
  Group erased;
};

}  // namespace er::test

// An entity's configuration, typed. An optional text that was not given is empty.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "pg/row.h"

namespace er::catalog {

// The entity's own records, which have no name, or one of its child datasets.
struct Dataset {
  bool is_child() const { return !name.empty(); }

  std::string name;
  std::string end_date_column;
  pg::Columns attributes;
};

// A row of a configuration table. `content` is for stamps: all of it but its ruleset, which changes no result.
struct Setting {
  std::string content;
};

struct Source {
  std::string name;
  std::optional<int64_t> priority;
  int64_t position;
  bool is_enabled;
  bool is_duplicate_free;
};

// One source's rows for one dataset.
struct Feed : Setting {
  enum class DeleteMode { consensus, direct, ignore };

  std::string description() const;

  std::string source;
  const Dataset* dataset;
  std::string relation;
  std::string key;
  std::string parent_key;
  std::string mapping;
  std::vector<std::string> bound;  // the attributes that it fills
  bool is_full;
  DeleteMode delete_mode;
  std::string deleted_when;
  std::string updated_column;
  std::string sequence_column;
  std::string date_order;
  bool rejects_bad_values;
  double max_deleted;
  double max_rejected;
};

struct MatchRule : Setting {
  enum class Method { key, pairs, fuzzy, conflict };

  std::string ruleset;
  std::string name;
  Method method;
  std::string keys;  // or a conflict rule's columns
  std::optional<std::string> condition;
  bool is_for_review;
  bool is_case_sensitive;
  int64_t max_shared;
  std::string relation;
  std::optional<double> merge_at;
  std::optional<double> review_at;
  std::string compare;
  std::optional<std::string> block;
  std::optional<int64_t> max_block;
};
using MatchRules = std::vector<MatchRule>;

struct Survivorship : Setting {
  enum class Keep { distinct, all, best };

  std::string ruleset = {};
  const Dataset* dataset;
  std::string rules = {};
  Keep keep = Keep::distinct;
  std::string group_by = {};
};

struct Trust : Setting {
  std::string source;
  const Dataset* dataset;
  std::string attribute;
  double max;
  double min;
  double decay_seconds;
  std::string curve;
};

struct Hook {
  std::string point;
  std::string routine;
  int64_t position;
};

// A cleanser, which sets its attribute, or a check.
struct QualityRule {
  enum class Phase { source, golden };

  bool is_cleanser() const { return !attribute.empty(); }

  Phase phase;
  std::string name;
  int64_t position;
  std::string suite;
  std::string dataset;
  std::string attribute;
  std::string expression;
  std::string applies_when;
  bool rejects;
  std::string message;
  double downgrade;
};

struct Reference : Setting {
  enum class OnError { row, parent, warn };

  std::string id_column() const { return rule + "_global_id"; }  // in the dataset's golden table

  std::string rule;
  const Dataset* dataset;
  std::string columns;
  std::string target_entity;
  std::string target_source;
  OnError on_error;
};

// A row of guid_policy.
struct ActionPolicy {
  std::string action = {};
  bool persist_guid = true;
  bool manual_approval = false;
  bool persist_manual_action = true;
};

// The rules that a run applies.
struct RuleSet {
  MatchRules match;
  std::vector<QualityRule> quality;
};

// Lists are sorted by name, unless a comment says otherwise. Its parts point to its datasets.
struct Configuration : boost::noncopyable {
  const Dataset& main_dataset() const { return datasets.front(); }

  // These fail, with the nearest name, if there is none.
  const Dataset& dataset(std::string_view name) const;
  const Source& source(std::string_view name) const;

  std::vector<std::string> source_names() const;

  // That of the enabled ruleset, or the default.
  Survivorship survivorship_of(const Dataset& dataset) const;

  std::string entity;
  std::string enabled_ruleset;
  std::vector<Dataset> datasets;
  std::vector<Source> sources;
  std::vector<Feed> feeds;  // by dataset, then source, which is the order of loading
  std::vector<Trust> trust;
  std::vector<Hook> hooks;  // in the order of adding
  std::vector<Reference> references;
  std::vector<ActionPolicy> policy;
  std::vector<Survivorship> survivorship;  // of all rulesets
  MatchRules all_match_rules;              // likewise
  RuleSet configured;                      // what the next run will apply
  RuleSet in_effect;                       // what the stored data reflects
};

class Entity;

// The configuration as the entity's snapshot shows it. A backend reads it once, and again only when a byte of the
// tables behind it differs, so that no commit, rollback or hand edit can leave it stale.
std::shared_ptr<const Configuration> configuration_of(const Entity& entity);

}  // namespace er::catalog

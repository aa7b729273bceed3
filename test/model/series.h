// A random series of moves, each made on the hub and on the reference.
#pragma once

#include <random>

#include "model/checker.h"
#include "model/deals.h"

namespace er::test {

struct Options {
  size_t background = 0;  // records that never change, which make a few changes small beside the whole
  bool has_stewards = false;
  bool has_references = false;
  bool has_fuzzy_rule = false;
};

class Series {
 public:
  Series(const Options& options, unsigned seed);

  // Each move has dice of its own, so leaving one out of a series changes the others as little as can be.
  void play(unsigned move);

  const std::string& script() const { return hub_.script(); }

 private:
  // What is known about the hub after a batch, beyond its data.
  struct Progress {
    bool is_merged = true;  // nothing was staged since the last merge
    int settled_for = -1;   // the configuration that all steps have seen, if there is one
    bool has_read_all = false;
    bool is_published = true;  // no step alone has left work for the last one
  };
  struct Batch {
    enum Kind { changing_run, quiet_run, stewards_call, other };

    Id id;
    Kind kind;
    State state;
    Progress progress;
    Tables tables;
    std::vector<size_t> in_effect;  // positions in the history, ending with its own
    bool precedes_erasure = false;  // so its published rows are not all there
  };

  size_t below(size_t limit) { return dice_() % limit; }
  bool one_in(size_t chances) { return below(chances) == 0; }
  template <typename Items>
  auto& any_of(Items&& items) {
    return *std::next(std::begin(items), static_cast<ptrdiff_t>(below(std::size(items))));
  }
  bool is_settled() const { return progress_.settled_for == configuration_; }

  // edits.cpp
  void choose_modes(Source& source);
  void set_up();
  void add_background();
  Key random_key();
  Value random_value(Attribute attribute);
  Incoming random_row(const Source& source, const std::string& key);
  void edit_record();
  void edit_address();
  void empty_delta();
  void edit_match_rule();
  void edit_pairs();
  void edit_quality_rule();
  void edit_columns();
  void edit_survivorship();
  void edit_trust();
  void edit_source();
  void edit_policy();
  void edit_memory();

  // referring.cpp
  void edit_reference();
  void edit_deal();
  void run_deals();

  // fuzzy.cpp
  Value value_of_person(size_t person, Attribute attribute);
  void edit_fuzzy_rule();
  void train();
  void read_model();
  std::set<Group> clusters_of_rebuild();

  // series.cpp
  std::string guard_waiver() const;
  std::string next_as_of();
  void stage_sources(const std::set<std::string>& names, const QualityRules& rules);
  void merge_clusters();
  void merge_records(Id batch);
  void run();
  void run_step_alone();
  void run_empty_feed();
  void reapply();
  void finish(Id batch, Batch::Kind kind, const Tables& expected);
  Tables all_tables() const { return tables_of(state_, world_); }

  // history.cpp
  void roll_back();
  void roll_back_latest_run();
  void restore(const std::string& arguments, size_t position);
  void prune();
  void erase_person();

  // stewards.cpp
  Group records_at_hand() const;
  Id any_id();
  Group some_of(const Group& records, size_t rarity);
  void decide(const std::vector<Group>& groups, const std::vector<Group>& sides);
  void finish_call(Id batch, Batch::Kind kind = Batch::stewards_call);
  void join(Id batch, const Group& records, Id keep_id);
  void gather(Id batch, const Group& records, const std::string& action, Id target = no_id);
  void merge_entities();
  void split_entity();
  void move_records();
  void answer_request();
  void approve(const std::string& id, const ChangeSet& request);
  void reject(const std::string& id, const ChangeSet& request);
  void answer_review();
  void override_value();
  void release_decision();

  Options options_;
  unsigned seed_;
  std::mt19937 dice_;
  World world_;
  int configuration_ = 0;
  State state_;
  Progress progress_;
  std::vector<Batch> history_;
  size_t pruned_before_ = 0;  // a position in it
  Hub hub_;
  Checker checker_{hub_};
  std::optional<Deals> deals_;
};

}  // namespace er::test

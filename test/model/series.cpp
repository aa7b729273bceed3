// The choice of a move, and the moves that run batches.
#include "model/series.h"

#include <algorithm>
#include <span>

namespace er::test {
namespace {

const std::set<std::string> all_sources = {"a", "b", "c"};

}  // namespace

Series::Series(const Options& options, unsigned seed) : options_(options), seed_(seed), dice_(seed) { set_up(); }

void Series::play(unsigned move) {
  std::seed_seq seeds{seed_, move};
  dice_.seed(seeds);
  const size_t steward = options_.has_stewards ? 1 : 0;
  const size_t referring = options_.has_references ? 1 : 0;
  const size_t fuzzy = options_.has_fuzzy_rule ? 1 : 0;
  const std::vector<std::pair<size_t, void (Series::*)()>> weighted_moves = {
      {90, &Series::edit_record},
      {15, &Series::edit_address},
      {2, &Series::empty_delta},
      {5, &Series::edit_match_rule},
      {8 * (1 - fuzzy), &Series::edit_pairs},
      {4, &Series::edit_quality_rule},
      {1, &Series::edit_columns},
      {3, &Series::edit_survivorship},
      {3, &Series::edit_trust},
      {3, &Series::edit_source},
      {4, &Series::edit_policy},
      {1, &Series::edit_memory},
      {30, &Series::run},
      {8, &Series::run_step_alone},
      {1, &Series::run_empty_feed},
      {4, &Series::reapply},
      {4, &Series::roll_back},
      {3, &Series::roll_back_latest_run},
      {1, &Series::prune},
      {4 * steward, &Series::merge_entities},
      {4 * steward, &Series::split_entity},
      {4 * steward, &Series::move_records},
      {10 * steward, &Series::answer_request},
      {6 * steward, &Series::answer_review},
      {steward, &Series::erase_person},
      {3 * steward, &Series::override_value},
      {6 * steward, &Series::release_decision},
      {2 * referring, &Series::edit_reference},
      {12 * referring, &Series::edit_deal},
      {12 * referring, &Series::run_deals},
      {3 * fuzzy, &Series::edit_fuzzy_rule},
      {2 * fuzzy, &Series::train},
  };
  std::vector<void (Series::*)()> moves;
  std::mt19937 tastes(seed_);  // each series favours a few moves, so that rare ones meet
  for (const auto& [weight, function] : weighted_moves) {
    moves.insert(moves.end(), tastes() % 4 == 0 ? std::max(weight, std::min<size_t>(6 * weight, 25)) : weight,
                 function);
  }

  constexpr unsigned opening_edits = 15;
  (this->*(move < opening_edits ? &Series::edit_record : any_of(moves)))();
}

// With so few rows a feed is often empty, or all bad. run_empty_feed tests the guard.
std::string Series::guard_waiver() const {
  return concat("skip_guard => 'a, b", world_.sources.at("c").is_dropped ? "" : ", c",
                world_.has_pair_rule ? ", " + pair_rule : "", "'");
}

// Trust decays as it goes on, so that there is something to publish though nothing else has changed.
std::string Series::next_as_of() {
  if (one_in(3)) {
    state_.today += 1 + static_cast<int>(below(3));
    progress_.settled_for = -1;
  }
  return concat("as_of => date '2020-01-01' + ", state_.today);
}

void Series::stage_sources(const std::set<std::string>& names, const QualityRules& rules) {
  state_.quality = rules;
  const State before = state_;
  stage(state_, world_, names);
  if (state_ != before) progress_ = {.is_merged = false};
}

void Series::merge_clusters() {
  merge(state_, world_, [&] { return options_.has_fuzzy_rule ? clusters_of_rebuild() : match(state_, world_); });
}

void Series::merge_records(Id batch) {
  const State before = state_;
  read_pairs(state_, world_);
  merge_clusters();
  checker_.name_new_ids(state_);
  checker_.actions_are_logged(batch, actions_between(before, state_));
}

void Series::run() {
  const Value only = one_in(6) ? Value(any_of(world_.sources).first) : std::nullopt;
  if (only && world_.sources.at(*only).is_dropped) return;
  const std::string arguments = concat(next_as_of(), ", ", guard_waiver(), only ? ", sources => " + literal(only) : "");
  const bool rebuilds = one_in(15);
  const Id batch = hub_.call("run", arguments + (rebuilds ? ", rebuild => true" : ""));

  const State before = state_;
  // The rejects of a source that went unread are respelled by the run that reads it.
  const bool was_settled = is_settled() && progress_.has_read_all;
  stage_sources(only ? std::set{*only} : all_sources, world_.quality);
  merge_records(batch);
  progress_ = {.settled_for = configuration_, .has_read_all = !only};

  const Tables tables = all_tables();
  const bool changed = tables != checker_.tables();
  const bool is_quiet = was_settled && state_ == before;
  finish(batch, changed ? Batch::changing_run : is_quiet ? Batch::quiet_run : Batch::other, tables);
  if (one_in(3)) checker_.run_again_writes_nothing(arguments);
}

void Series::run_step_alone() {
  const std::string step = any_of(std::array{"stage", "merge_records", "survive_records"});
  const Id batch = hub_.call(step, next_as_of() + (step == "survive_records" ? "" : ", " + guard_waiver()));
  Tables expected;
  if (step == "stage") {
    stage_sources(all_sources, world_.quality);
    expected = staged_tables(state_);
  } else if (step == "merge_records") {
    merge_records(batch);
    progress_ = {};
    expected = merged_tables(state_);
  } else {
    expected = published_tables(state_, world_);
    if (!progress_.is_merged) checker_.read_published(expected);
  }
  progress_.is_published = step == "survive_records" && progress_.is_merged;
  finish(batch, Batch::other, expected);
}

void Series::run_empty_feed() {
  const auto& [source_name, source] = any_of(world_.sources);
  const auto is_its_own = [&, &name = source_name](const auto& entry) {
    return entry.first.source == name && state_.is_active(entry.first);
  };
  if (source.is_delta || !source.is_enabled || source.is_dropped || std::ranges::none_of(state_.records, is_its_own))
    return;
  hub_.unland(source_name, std::nullopt);
  require(hub_.refusal("run", "sources => " + literal(source_name)).has_value(), "an empty full load stops the run");
  checker_.nothing_changed();
  if (!source.landing.empty()) hub_.land(source_name, source.landing);
}

// It regroups nothing, so the golden rows are open where a record has come in or gone out.
void Series::reapply() {
  if (history_.empty() || world_.sources.at("c").is_dropped) return;
  std::vector<Value> suites(2);
  for (const QualityRules& rules : {state_.quality, world_.quality}) {
    if (rules.cuts_names) suites.emplace_back("names");
    if (rules.refused_seen || rules.doubts_phone) suites.emplace_back("checks");
  }
  const Value suite = any_of(suites);
  const bool was_published = progress_.is_published;
  const Id batch = hub_.call(
      "reapply", concat("suites => ", literal(suite), ", block_size => ",
                        options_.background == 0 && one_in(2) ? 1 + below(8) : 64, ", workers => ", one_in(4) ? 2 : 1));
  QualityRules rules = suite == "names" ? state_.quality : world_.quality;
  rules.cuts_names = (suite == "checks" ? state_.quality : world_.quality).cuts_names;
  stage_sources({}, rules);
  progress_.has_read_all = false;
  progress_.is_published = was_published;

  Tables expected = staged_tables(state_);
  expected.merge(published_tables(state_, world_));
  const auto is_active = [&](const auto& member) { return state_.is_active(member.first); };
  if (!was_published || !std::ranges::all_of(state_.xref, is_active)) checker_.read_published(expected);
  finish(batch, Batch::other, expected);
}

void Series::finish(Id batch, Batch::Kind kind, const Tables& expected) {
  std::vector<size_t> in_effect = history_.empty() ? std::vector<size_t>() : history_.back().in_effect;
  in_effect.push_back(history_.size());
  history_.push_back({batch, kind, state_, progress_, checker_.after_batch(batch, expected), in_effect});

  checker_.verifies();
  const Batch& past = any_of(std::span(history_).subspan(pruned_before_));
  checker_.past_reads_as(past.id, past.tables, past.precedes_erasure);
  checker_.ids_resolve();
  if (!one_in(3)) checker_.consumer_catches_up();
}

}  // namespace er::test

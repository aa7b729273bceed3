// The choice of a move, and the moves that run batches.
#include "model/series.h"

#include <algorithm>
#include <span>

namespace er::test {

Series::Series(const Options& options, unsigned seed) : options_(options), seed_(seed), dice_(seed) { set_up(); }

void Series::play(unsigned move) {
  std::seed_seq seeds{seed_, move};
  dice_.seed(seeds);
  const size_t steward = options_.has_stewards ? 1 : 0;
  const std::vector<std::pair<size_t, void (Series::*)()>> weighted_moves = {
      {90, &Series::edit_record},
      {15, &Series::edit_address},
      {2, &Series::empty_delta},
      {5, &Series::edit_match_rule},
      {8, &Series::edit_pairs},
      {2, &Series::edit_quality_rule},
      {1, &Series::edit_columns},
      {3, &Series::edit_survivorship},
      {3, &Series::edit_source},
      {4, &Series::edit_policy},
      {1, &Series::edit_memory},
      {30, &Series::run},
      {8, &Series::run_step_alone},
      {1, &Series::run_empty_feed},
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

void Series::stage_sources(const Value& only) {
  const State before = state_;
  for (const auto& [source_name, source] : world_.sources) {
    stage(state_, world_, source_name, !only || source_name == only);
  }
  if (state_ != before) progress_ = {.is_merged = false};
}

void Series::merge_records(Id batch) {
  const State before = state_;
  read_pairs(state_, world_);
  merge(state_, world_);
  checker_.name_new_ids(state_);
  checker_.actions_are_logged(batch, actions_between(before, state_));
}

void Series::run() {
  const Value only = one_in(6) ? Value(any_of(world_.sources).first) : std::nullopt;
  if (only && world_.sources.at(*only).is_dropped) return;
  const std::string arguments = concat(guard_waiver(), only ? ", sources => " + literal(only) : "");
  const bool rebuilds = one_in(15);
  const Id batch = hub_.call("run", arguments + (rebuilds ? ", rebuild => true" : ""));

  const State before = state_;
  // The rejects of a source that went unread are respelled by the run that reads it.
  const bool was_settled = is_settled() && progress_.has_read_all;
  stage_sources(only);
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
  const Id batch = hub_.call(step, step == "survive_records" ? "" : guard_waiver());
  Tables expected;
  if (step == "stage") {
    stage_sources(std::nullopt);
    expected = staged_tables(state_);
  } else if (step == "merge_records") {
    merge_records(batch);
    progress_ = {};
    expected = merged_tables(state_);
  } else {
    expected = published_tables(state_, world_);
    if (!progress_.is_merged) checker_.read_published(expected);
  }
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

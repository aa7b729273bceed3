// The moves that undo batches, and those that take history away for good.
#include <algorithm>

#include "model/series.h"

namespace er::test {

// Mostly a little way back, where the batch may itself be a rollback, or undone.
void Series::roll_back() {
  if (history_.size() < 2) return;
  const size_t earlier = history_.size() - 1;
  const size_t position = earlier - 1 - below(one_in(3) ? earlier : std::min<size_t>(earlier, 3));
  restore(concat("to_batch => ", history_[position].id, ", force => true"), position);
}

void Series::roll_back_latest_run() {
  if (history_.empty()) return;
  std::vector<size_t> in_effect = history_.back().in_effect;
  bool undoes_stewards_work = false;
  for (; in_effect.size() > 1 && history_[in_effect.back()].kind != Batch::changing_run; in_effect.pop_back()) {
    if (history_[in_effect.back()].kind == Batch::other) return;
    undoes_stewards_work |= history_[in_effect.back()].kind == Batch::stewards_call;
  }
  if (in_effect.size() < 2) return;
  if (undoes_stewards_work) {
    require(hub_.refusal("rollback").has_value(), "undoing a steward's work takes force");
    checker_.nothing_changed();
  }
  restore(undoes_stewards_work ? "force => true" : "", in_effect.back() - 1);
}

void Series::restore(const std::string& arguments, size_t position) {
  if (position < pruned_before_) {
    return require(hub_.refusal("rollback", arguments).has_value(), "no rollback reaches into pruned history");
  }
  const Id batch = hub_.call("rollback", arguments);
  Batch target = history_[position];
  state_ = target.state;
  progress_ = target.progress;
  if (target.precedes_erasure) {
    checker_.read_published(target.tables);
    checker_.allow_rewrites();  // rows that history lacks are made again
  }
  finish(batch, Batch::other, target.tables);
  history_.back().in_effect = target.in_effect;
}

void Series::prune() {
  if (history_.size() < 2) return;
  checker_.consumer_catches_up();
  const size_t position = 1 + below(history_.size() - 1);
  hub_.call("prune_history", concat(history_[position].id));
  pruned_before_ = std::max(pruned_before_, position);
  checker_.nothing_changed();
  checker_.past_is_refused(history_[pruned_before_ - 1].id);
}

// Which of the records outside xref were once this person's is the hub's to say.
void Series::erase_person() {
  const Id id = any_id();
  if (id == no_id || world_.erased.size() > 4) return;
  const Group members = state_.entities().at(id);
  const Id batch = hub_.call("erase", concat(id));
  const Group& erased = world_.erased = hub_.erased();
  require(std::ranges::includes(erased, members), "er.erase takes the person's records");
  for (const auto& [key, other_id] : state_.xref) {
    require(other_id == id || !erased.contains(key), "er.erase takes nobody else's");
  }

  forget(state_, erased);
  for (Batch& past : history_) {
    forget(past.state, erased);
    past.precedes_erasure = true;
    past.progress = {};
    past.tables = tables_of(past.state, world_);
  }
  finish_call(batch, Batch::other);
}

}  // namespace er::test

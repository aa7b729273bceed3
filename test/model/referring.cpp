// The moves of a series with references: from a record to its boss, and from the deals to their owners.
#include "model/series.h"

namespace er::test {

void Series::edit_reference() {
  world_.reference = {.only_warns = one_in(4), .target_source = one_in(3) ? Value("a") : Value()};
  hub_.call("add_reference", concat("'boss', 'boss', 'm', target_source => ", literal(world_.reference->target_source),
                                    world_.reference->only_warns ? ", on_error => 'warn'" : ""));
  ++configuration_;
}

void Series::edit_deal() {
  const std::string key = concat("d", below(6));
  deals_->land(key, one_in(6) ? Value() : random_key().key);
}

void Series::run_deals() {
  if (deals_->run_count() > 1 && one_in(5)) return deals_->roll_back(below(deals_->run_count() - 1));
  deals_->run(state_.xref);
}

}  // namespace er::test

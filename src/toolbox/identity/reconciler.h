// The hub's decision on IDs, for members, IDs and clusters that a user has numbered.
#pragma once

#include <optional>

#include "base/function_ref.h"
#include "base/spool.h"
#include "identity/policy.h"
#include "toolbox/identity/number_slots.h"

namespace er::toolbox {

struct Membership {
  int64_t member;
  std::optional<int64_t> old_id;   // empty if it is new
  std::optional<int64_t> cluster;  // empty if it has gone
};

// What becomes of a cluster, or of an ID whose members have all gone.
struct Fate {
  std::optional<int64_t> cluster;
  std::optional<int64_t> kept_id;
  identity::Action action;
  int64_t change_set;  // its least member
  bool needs_approval;
};

class Reconciler {
 public:
  explicit Reconciler(Workspace& workspace) : workspace_(workspace), memberships_(workspace) {}

  void add(const Membership& membership);

  // Fails if a member came twice.
  void decide(const identity::Policy& policy, FunctionRef<void(const Fate&)> visit);

 private:
  void refuse_repeats();
  void sort_into_change_sets(Sorter& sorter);

  Workspace& workspace_;
  Spool<Membership> memberships_;
  NumberRange members_;
  NumberRange ids_;
  NumberRange clusters_;
};

}  // namespace er::toolbox

#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace er::identity {

enum class Action : uint8_t {
  none,
  new_cluster,
  add,
  remove,
  merge,
  merge_and_add,
  split,
  split_and_merge,
  create,
  rearrange
};
inline constexpr size_t action_count = 10;

// The manual's name for it; null for none.
const char* name_of(Action action);

// Fails, with the nearest name, if there is no such action.
Action action_named(std::string_view name);

// A row of guid_policy.
struct PolicyFlags {
  bool persist_guid = true;
  bool manual_approval = false;
  bool persist_manual_action = true;
};

struct Ruling {
  bool persist;
  bool approval;
};

class Policy {
 public:
  void set(Action action, PolicyFlags flags) { flags_.at(static_cast<size_t>(action)) = flags; }

  // What holds for the action, once the flags of related actions have been taken into account.
  Ruling ruling(Action action) const;
  bool persists_when_manual(Action action) const { return flags(action).persist_manual_action; }

 private:
  const PolicyFlags& flags(Action action) const { return flags_.at(static_cast<size_t>(action)); }

  std::array<PolicyFlags, action_count> flags_{};
};

}  // namespace er::identity

#include "identity/policy.h"

#include <string>
#include <vector>

#include "base/error.h"
#include "base/text.h"

namespace er::identity {
namespace {

constexpr std::array<const char*, action_count> names{
    nullptr, "new", "add", "delete", "merge", "merge_and_add", "split", "split_and_merge", "create", "rearrange"};

}  // namespace

const char* name_of(Action action) { return names.at(static_cast<size_t>(action)); }

Action action_named(std::string_view name) {
  for (size_t i = 1; i < names.size(); ++i) {
    if (name == names.at(i)) return static_cast<Action>(i);
  }
  throw Error(sqlstate::invalid_parameter_value, concat("there is no action ", quoted_name(name)),
              suggest(name, std::vector<std::string>(names.begin() + 1, names.end()), "actions"));
}

Ruling Policy::ruling(Action action) const {
  const auto has_both = [&](Action of) { return flags(of).persist_guid && flags(of).manual_approval; };
  Ruling ruling{flags(action).persist_guid, flags(action).manual_approval};
  switch (action) {
    case Action::none:
    case Action::remove:
      return {.persist = true, .approval = false};
    case Action::new_cluster:
      return {.persist = false, .approval = false};
    case Action::add:
      return {.persist = true, .approval = ruling.approval};
    case Action::create:
    case Action::rearrange:
      return {.persist = persists_when_manual(action), .approval = ruling.approval};
    case Action::split:
    case Action::split_and_merge:
      if (has_both(Action::split) || has_both(Action::split_and_merge)) ruling = {.persist = true, .approval = true};
      break;
    case Action::merge:
    case Action::merge_and_add:
      break;
  }
  // If merges need approval, so do the actions that include one. Otherwise one new record would get round it.
  if (action != Action::split && flags(Action::merge).manual_approval) ruling.approval = true;
  return ruling;
}

}  // namespace er::identity

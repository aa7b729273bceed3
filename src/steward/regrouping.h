#pragma once

#include <map>
#include <span>
#include <vector>

#include "identity/decisions.h"
#include "identity/id_assigner.h"
#include "steward/named_records.h"

namespace er::steward {

using Group = std::vector<store::RecordNo>;

// Fails unless the ID is live. The scope must not hold its records yet.
void gather_live_entity(store::Scope& scope, const store::Entity& entity, GlobalId id);

// Moves records between entities just as a steward says, whatever the rules would make of them.
class Regrouping {
 public:
  explicit Regrouping(store::Batch& batch) : batch_(batch), scope_(batch) {}

  // Each of these takes in whole entities. The first two fail unless they are live, and the first takes each once.
  Group take_entity(GlobalId id);
  Group take_records(std::span<const NamedRecord> names);
  void take(store::RecordNo record) { scope_.gather(record); }

  GlobalId id_of(store::RecordNo record) const { return scope_.id_of(record); }
  std::string name_of(store::RecordNo record);
  const pg::RowView* peek(store::RecordNo record) { return scope_.peek(record); }

  // All that were taken in, and those of them that are in one entity.
  const Group& records();
  Group members_of(GlobalId id);

  // What is left of each entity that was taken in, without these records.
  std::vector<Group> remainders(const Group& leaving);

  struct Order {
    std::vector<Group> groups;                         // each becomes one entity; a record in none leaves xref
    identity::Action action = identity::Action::none;  // by default, what the contract calls that change
    bool persist = true;
    std::vector<std::pair<GlobalId, size_t>> kept_ids = {};  // each with the group that keeps it
  };
  store::Counts carry_out(const Order& order);

 private:
  void note_gathered();

  store::Batch& batch_;
  store::Scope scope_;
  Group records_;
  std::map<GlobalId, Group> members_;
};

}  // namespace er::steward

// er.reconcile: the hub's decision on IDs, for members, IDs and clusters that a user has numbered.
#include <optional>

#include "base/error.h"
#include "base/function_ref.h"
#include "base/spool.h"
#include "identity/change_set.h"
#include "identity/policy.h"
#include "identity/union_find.h"
#include "pg/arguments.h"
#include "pg/settings.h"
#include "toolbox/identity/numbers.h"
#include "toolbox/identity/policy_table.h"

namespace er::toolbox {
namespace {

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

// Decides one change set, whose members come in ascending order.
class SetDecider {
 public:
  SetDecider(Workspace& workspace, int64_t least_member)
      : workspace_(workspace), least_member_(least_member), by_cluster_(workspace) {}

  void add(const Membership& row) {
    tally_.add(row.old_id, row.cluster);
    if (!row.cluster) return;
    if (last_ && (last_->cluster != row.cluster || (last_->id && row.old_id && last_->id != row.old_id))) flush();
    if (!last_) last_ = {*row.cluster, std::nullopt, 0, share_count_++};
    if (!row.old_id) return;
    last_->id = row.old_id;
    ++last_->members;
  }

  void decide(const identity::Policy& policy, FunctionRef<void(const Fate&)> visit) && {
    const identity::Action action = tally_.action();
    const identity::Ruling ruling = policy.ruling(action);
    const auto give = [&](std::optional<int64_t> cluster, std::optional<int64_t> id) {
      visit({cluster, ruling.persist ? id : std::nullopt, action, least_member_, ruling.approval});
    };
    if (tally_.is_one_to_one()) return give(tally_.any_cluster(), tally_.any_id());

    // A cluster is known by the number of its first share, which orders the clusters by their least members.
    flush();
    identity::Claims claims(workspace_);
    Sorter outcomes(workspace_);  // for each cluster, itself and then the ID that it wins
    std::optional<Share> first;
    for (Sorter::Reader reader = by_cluster_.read(); reader.next();) {
      const auto share = load<Share>(reader.payload());
      if (!first || first->cluster != share.cluster) {
        first = share;
        outcomes.add(bytes_of(big_endian(share.number)), bytes_of(share.cluster));
      }
      if (share.id) claims.add({*share.id, first->number, share.members});
    }
    std::move(claims).settle(
        [&](const identity::Claim& claim) { outcomes.add(bytes_of(big_endian(claim.cluster)), bytes_of(claim.id)); });
    Sorter::Reader reader = outcomes.read();
    for (bool more = reader.next(); more;) {
      const auto number = load<Node>(reader.key());
      const auto cluster = load<int64_t>(reader.payload());
      more = reader.next();
      const bool has_won = more && load<Node>(reader.key()) == number;
      give(cluster, has_won ? std::optional(load<int64_t>(reader.payload())) : std::nullopt);
      if (has_won) more = reader.next();
    }
  }

 private:
  // Members that follow one another in one cluster, and how many of them had the ID.
  struct Share {
    int64_t cluster;
    std::optional<int64_t> id;
    uint32_t members;
    Node number;
  };

  void flush() {
    if (last_) by_cluster_.add(bytes_of(last_->cluster), bytes_of(*last_));
    last_.reset();
  }

  Workspace& workspace_;
  int64_t least_member_;
  identity::ActionTally tally_;
  Sorter by_cluster_;
  std::optional<Share> last_;
  Node share_count_ = 0;
};

// A row's old ID and cluster, in half the bytes of the row. A byte after a single number says which it is.
void pack_ends(const Membership& row, std::string& out) {
  out.clear();
  if (row.old_id) out += bytes_of(*row.old_id);
  if (row.cluster) out += bytes_of(*row.cluster);
  if (!row.old_id || !row.cluster) out += row.old_id ? 'o' : 'c';
}

Membership unpack_ends(int64_t member, std::string_view ends) {
  const auto first = load<int64_t>(ends);
  if (ends.size() == 2 * sizeof first) return {member, first, load<int64_t>(ends, sizeof first)};
  return ends.back() == 'o' ? Membership{member, first, std::nullopt} : Membership{member, std::nullopt, first};
}

class Reconciler {
 public:
  explicit Reconciler(Workspace& workspace) : workspace_(workspace), memberships_(workspace) {}

  void add(const Membership& membership) {
    members_.add(membership.member);
    if (membership.old_id) ids_.add(*membership.old_id);
    if (membership.cluster) clusters_.add(*membership.cluster);
    memberships_.add(membership);
  }

  // Fails if a member came twice.
  void decide(const identity::Policy& policy, FunctionRef<void(const Fate&)> visit) {
    refuse_repeats();
    Sorter sorter(workspace_);
    sort_into_change_sets(sorter);

    Sorter::Reader reader = sorter.read();
    const auto member = [&] {
      const std::string_view offset = reader.key().substr(sizeof(Node));
      return members_.number_at(offset.size() == sizeof(uint32_t) ? load_sortable<uint32_t>(offset)
                                                                  : load_sortable<uint64_t>(offset));
    };
    for (bool more = reader.next(); more;) {
      const auto set = load<Node>(reader.key());
      SetDecider decider(workspace_, member());
      for (; more && load<Node>(reader.key()) == set; more = reader.next())
        decider.add(unpack_ends(member(), reader.payload()));
      std::move(decider).decide(policy, visit);
    }
  }

 private:
  void refuse_repeats() {
    NumberSlots members(members_);
    std::vector<bool> seen(members.size());
    memberships_.for_each(
        [&](const Membership& row) {
          const Node node = members.node_of(row.member);
          if (seen[node]) {
            throw Error(sqlstate::unique_violation, concat("member ", row.member, " is repeated"),
                        "Give one row for each member, with its one old ID and its one cluster.");
          }
          seen[node] = true;
        },
        [&](const Membership& row) { members.prefetch(row.member); });
  }

  // Sorts the rows by change set, and within each by member.
  void sort_into_change_sets(Sorter& sorter) {
    NumberSlots ids(ids_);
    NumberSlots clusters(clusters_);
    identity::UnionFind sets(ids.size() + clusters.size());
    memberships_.for_each(
        [&](const Membership& row) {
          if (row.old_id && row.cluster)
            sets.unite(ids.node_of(*row.old_id), ids.size() + clusters.node_of(*row.cluster));
        },
        [&](const Membership& row) {
          if (row.old_id) sets.prefetch(ids.prefetch(*row.old_id));
          if (row.cluster) sets.prefetch(ids.size() + clusters.prefetch(*row.cluster));
        });
    const std::vector<Node> set_of = std::move(sets).take();

    const bool is_short = members_.offset_of(members_.greatest) <= UINT32_MAX;  // the sorter is quickest on 8 bytes
    std::string key;
    std::string ends;
    memberships_.for_each(
        [&](const Membership& row) {
          if (!row.old_id && !row.cluster) return;
          key.clear();
          append_sortable(key,
                          set_of[row.old_id ? ids.node_of(*row.old_id) : ids.size() + clusters.node_of(*row.cluster)]);
          const uint64_t offset = members_.offset_of(row.member);
          is_short ? append_sortable(key, static_cast<uint32_t>(offset)) : append_sortable(key, offset);
          pack_ends(row, ends);
          sorter.add(key, ends);
        },
        [&](const Membership& row) {
          if (row.old_id || row.cluster)
            prefetch_memory(
                &set_of[row.old_id ? ids.prefetch(*row.old_id) : ids.size() + clusters.prefetch(*row.cluster)]);
        });
  }

  Workspace& workspace_;
  Spool<Membership> memberships_;
  NumberRange members_;
  NumberRange ids_;
  NumberRange clusters_;
};

std::optional<int64_t> number_of(pg::Value value) {
  return value ? std::optional(DatumGetInt64(*value)) : std::nullopt;
}

}  // namespace

ER_PROCEDURE(er_reconcile) {
  const pg::Arguments arguments(fcinfo);
  const identity::Policy policy = read_policy(arguments[1]);
  Workspace workspace = pg::make_workspace();
  Reconciler reconciler(workspace);
  read_numbers(arguments.text(0), "members", {"member", "old_id", "cluster"}, [&](pg::RowView row) {
    if (!row[0]) {
      throw Error(sqlstate::null_value_not_allowed, "a member is NULL",
                  "Give each row its member's number. After a FULL JOIN, take it from either side with coalesce.");
    }
    reconciler.add({row.integer(0), number_of(row[1]), number_of(row[2])});
  });

  std::array<pg::Value, identity::action_count> names;
  for (size_t i = 0; i < identity::action_count; ++i) {
    if (const char* name = name_of(static_cast<identity::Action>(i))) names.at(i) = pg::make_text(name);
  }
  pg::ResultSet result(fcinfo);
  reconciler.decide(policy, [&](const Fate& fate) {
    result.add({pg::optional_integer(fate.cluster), pg::optional_integer(fate.kept_id),
                names.at(static_cast<size_t>(fate.action)), Int64GetDatum(fate.change_set),
                BoolGetDatum(fate.needs_approval)});
  });
}

}  // namespace er::toolbox

#include <algorithm>

#include "model/reference.h"

namespace er::test {
namespace {

// Every pair that the rule links, in the order in which they are taken.
std::set<Pair> links_of(const std::string& rule_name, const MatchRule& rule, State& state) {
  std::map<std::vector<Value>, std::vector<Key>> sharing;
  for (const auto& [key, record] : state.records) {
    std::vector<Value> parts;
    for (const Attribute attribute : rule.keys) {
      Value& part = parts.emplace_back(record.values[attribute]);
      if (part && !rule.is_case_sensitive) std::ranges::transform(*part, part->begin(), ::tolower);
    }
    if (record.state == Record::active && std::ranges::count(parts, Value()) == 0) sharing[parts].push_back(key);
  }

  std::set<Pair> links;
  for (const auto& [parts, keys] : sharing) {
    if (keys.size() > rule.max_shared) {
      state.common_keys.emplace(rule_name, keys.size());
      continue;
    }
    for (const Key& a : keys) {
      for (const Key& b : keys) {
        const Value& a_seen = state.records.at(a).values[seen];
        const Value& b_seen = state.records.at(b).values[seen];
        if (a < b && (!rule.needs_different_seen || (a_seen && b_seen && a_seen != b_seen))) links.emplace(a, b);
      }
    }
  }
  return links;
}

class Clustering {
 public:
  Clustering(const State& state, const World& world) : state_(state), world_(world) {
    for (const auto& [key, record] : state.records) {
      if (state.is_active(key)) cluster_of_[key] = {key};
    }
  }

  // Newer decisions have been taken already, and win: what they joined stays joined.
  void follow(const Decision& decision) {
    for (const Group& group : decision.groups) {
      for (const Key& a : group) {
        for (const Key& b : group) link({a, b}, /*by_steward=*/true);
      }
    }
    followed_.push_back(&decision);
  }

  bool may_join(const Pair& pair, bool by_steward = false) const {
    if (!cluster_of_.contains(pair.first) || !cluster_of_.contains(pair.second)) return false;
    const auto [left, right] = clusters_of(pair);
    return left != right && !are_kept_apart(left, right) && (by_steward || !conflict(left, right));
  }

  void link(const Pair& pair, bool by_steward = false) {
    if (!may_join(pair, by_steward)) return;
    auto [joined, other] = clusters_of(pair);
    joined.merge(other);
    for (const Key& key : joined) cluster_of_[key] = joined;
  }

  bool are_together(const Pair& pair) const {
    return cluster_of_.contains(pair.first) && cluster_of_.at(pair.first).contains(pair.second);
  }

  std::pair<Group, Group> clusters_of(const Pair& pair) const {
    return std::minmax(cluster_of_.at(pair.first), cluster_of_.at(pair.second));
  }

  std::set<Group> clusters() const {
    std::set<Group> all;
    for (const auto& [key, cluster] : cluster_of_) all.insert(cluster);
    return all;
  }

 private:
  static bool any_pair(const Group& left, const Group& right, const std::function<bool(const Key&, const Key&)>& test) {
    return std::ranges::any_of(
        left, [&](const Key& a) { return std::ranges::any_of(right, [&](const Key& b) { return test(a, b); }); });
  }

  bool are_kept_apart(const Group& left, const Group& right) const {
    return std::ranges::any_of(followed_, [&](const Decision* decision) {
      const auto side_of = [&](const Key& key) {
        return std::ranges::find_if(decision->sides, [&](const Group& side) { return side.contains(key); });
      };
      const auto none = decision->sides.end();
      return any_pair(left, right, [&](const Key& a, const Key& b) {
        return side_of(a) != none && side_of(b) != none && side_of(a) != side_of(b);
      });
    });
  }

  std::set<std::string> taxes_in(const Group& cluster) const {
    std::set<std::string> taxes;
    for (const Key& key : cluster) {
      if (const Value& value = state_.records.at(key).values[tax]) taxes.insert(*value);
    }
    return taxes;
  }

  // Where a steward has joined different values, more records with those values may join them.
  bool conflict(const Group& left, const Group& right) const {
    const std::set<std::string> a = taxes_in(left);
    const std::set<std::string> b = taxes_in(right);
    return (world_.tax_conflicts && !std::ranges::includes(a, b) && !std::ranges::includes(b, a)) ||
           any_pair(left, right, [&](const Key& one, const Key& other) {
             const Source& source = world_.sources.at(one.source);
             return one.source == other.source && source.is_duplicate_free && !source.is_dropped;
           });
  }

  const State& state_;
  const World& world_;
  std::map<Key, Group> cluster_of_;
  std::vector<const Decision*> followed_;
};

// The links that a review rule raises: for each record, the first 100 to later records that it could join.
std::vector<Pair> doubts_among(const std::set<Pair>& links, const MatchRule& rule, const Clustering& clustering) {
  // Without a condition, a record takes part only if it is its cluster's first with the key.
  std::set<Key> silent;
  for (const Pair& pair : links) {
    if (!rule.needs_different_seen && clustering.are_together(pair)) silent.insert(pair.second);
  }
  std::vector<Pair> doubts;
  std::map<Key, size_t> counts;
  for (const Pair& pair : links) {
    if (silent.contains(pair.first) || silent.contains(pair.second) || !clustering.may_join(pair)) continue;
    if (++counts[pair.first] <= 100) doubts.push_back(pair);
  }
  return doubts;
}

// By descending score.
std::vector<Pair> pairs_scoring(const State& state, int least, int most) {
  std::vector<Pair> pairs;
  for (int score = most; score >= least; --score) {
    for (const auto& [pair, given] : state.pairs) {
      if (given == score) pairs.push_back(pair);
    }
  }
  return pairs;
}

}  // namespace

void read_pairs(State& state, const World& world) {
  state.pairs = world.pairs;
  std::erase_if(state.pairs, [&](const auto& scored) {
    const auto& [a, b] = scored.first;
    return !world.has_pair_rule || !state.records.contains(a) || !state.records.contains(b);
  });
}

std::set<Group> match(State& state, const World& world) {
  state.common_keys.clear();
  Clustering clustering(state, world);
  std::for_each(state.decisions.rbegin(), state.decisions.rend(), [&](const Decision& d) { clustering.follow(d); });

  std::vector<Review> doubts;
  for (const Pair& pair : pairs_scoring(state, review_at, merge_at - 1)) doubts.push_back({pair, pair_rule});
  for (const auto& [rule_name, rule] : world.match_rules) {
    if (rule.is_for_review) continue;
    for (const Pair& pair : links_of(rule_name, rule, state)) clustering.link(pair);
  }
  for (const Pair& pair : pairs_scoring(state, merge_at, best_score)) clustering.link(pair);
  for (const auto& [rule_name, rule] : world.match_rules) {
    if (!rule.is_for_review) continue;
    for (const Pair& pair : doubts_among(links_of(rule_name, rule, state), rule, clustering))
      doubts.push_back({pair, rule_name});
  }

  state.reviews.clear();
  std::set<std::pair<Group, Group>> reviewed;
  for (const Review& doubt : doubts) {
    if (clustering.may_join(doubt.pair) && reviewed.insert(clustering.clusters_of(doubt.pair)).second) {
      state.reviews.push_back(doubt);
    }
  }
  return clustering.clusters();
}

}  // namespace er::test

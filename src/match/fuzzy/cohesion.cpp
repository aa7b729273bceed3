#include "match/fuzzy/cohesion.h"

#include <algorithm>
#include <boost/unordered/unordered_flat_map.hpp>
#include <queue>

#include "base/bytes.h"
#include "base/prefetch.h"
#include "base/vectors.h"

namespace er::fuzzy {
namespace {

// What a link says for joining two groups: 1 at the threshold, and up to 5 far above it.
double support_of(float bits_over) { return 1 + std::min(bits_over, 24.0F) / 6; }

// A lone record joins the group that it is most like. Groups need more links the larger they are.
double support_needed(double size_a, double size_b) {
  return std::min(size_a, size_b) == 1 ? 0 : 1.6 * std::sqrt(size_a * size_b);
}

// Average linkage. Records with equal content are one node: a copy adds no evidence.
class Grouping {
 public:
  Grouping(std::span<const ScoredPair> pairs, float merge_bits) {
    for (const ScoredPair& pair : pairs) contents_.insert(contents_.end(), {pair.content_a, pair.content_b});
    sort_and_drop_repeats(contents_);
    groups_.resize(contents_.size());
    for (uint32_t node = 0; node < groups_.size(); ++node) groups_[node].parent = node;
    for (const ScoredPair& pair : pairs) {
      check_interrupts();
      const uint32_t a = node_of(pair.content_a);
      const uint32_t b = node_of(pair.content_b);
      if (a == b) continue;
      const Bond bond{support_of(pair.bits - merge_bits), pair.bits};
      const bool is_new = groups_[a].bonds.emplace(b, bond).second;
      groups_[b].bonds.emplace(a, bond);
      if (is_new) offer(a, b, bond);
    }
    while (!offers_.empty()) {
      check_interrupts();
      const Offer best = offers_.top();
      offers_.pop();
      consider(best);
    }
  }

  uint32_t group_of(uint32_t content) const {
    uint32_t node = node_of(content);
    while (groups_[node].parent != node) node = groups_[node].parent;
    return node;
  }

 private:
  struct Bond {
    double support = 0;
    float best = -INFINITY;
  };
  struct Subcluster {
    uint32_t parent = 0;
    double size = 1;
    boost::unordered_flat_map<uint32_t, Bond> bonds;
  };
  struct Offer {
    double average;
    float best;
    uint32_t a;
    uint32_t b;

    auto operator<=>(const Offer&) const = default;
  };

  uint32_t node_of(uint32_t content) const { return std::ranges::lower_bound(contents_, content) - contents_.begin(); }

  double average(uint32_t a, uint32_t b, const Bond& bond) const {
    return bond.support / (groups_[a].size * groups_[b].size);
  }

  void offer(uint32_t a, uint32_t b, const Bond& bond) {
    offers_.push({average(a, b, bond), bond.best, std::min(a, b), std::max(a, b)});
  }

  void consider(const Offer& made) {
    const auto found = groups_[made.a].bonds.find(made.b);
    if (found == groups_[made.a].bonds.end()) return;
    const Bond bond = found->second;
    if (average(made.a, made.b, bond) < made.average) return offer(made.a, made.b, bond);  // a group has grown since
    if (bond.support < support_needed(groups_[made.a].size, groups_[made.b].size)) return;
    groups_[made.a].size < groups_[made.b].size ? join(made.b, made.a) : join(made.a, made.b);
  }

  void join(uint32_t kept, uint32_t gone) {
    groups_[gone].parent = kept;
    groups_[kept].size += groups_[gone].size;
    for (const auto& [other, bond] : std::exchange(groups_[gone].bonds, {})) {
      groups_[other].bonds.erase(gone);
      if (other == kept) continue;
      Bond& joint = groups_[kept].bonds[other];
      joint = {joint.support + bond.support, std::max(joint.best, bond.best)};
      groups_[other].bonds[kept] = joint;
      offer(kept, other, joint);
    }
  }

  std::vector<uint32_t> contents_;
  std::vector<Subcluster> groups_;
  std::priority_queue<Offer> offers_;
};

}  // namespace

std::vector<bool> find_cohesive(std::span<const ScoredPair> pairs, float merge_bits) {
  std::vector<bool> within(pairs.size());
  const Grouping grouping(pairs, merge_bits);
  for (size_t i = 0; i < pairs.size(); ++i) {
    within[i] = grouping.group_of(pairs[i].content_a) == grouping.group_of(pairs[i].content_b);
  }
  return within;
}

LinkJudge::LinkJudge(Workspace& workspace, double merge_at)
    : workspace_(workspace), merge_bits_(bits_of(merge_at)), pairs_(workspace) {}

uint32_t LinkJudge::root_of(uint32_t id) {
  while (sets_[id].parent != id) id = sets_[id].parent = sets_[sets_[id].parent].parent;
  return id;
}

void LinkJudge::add(std::span<const ScoredPair> pairs) {
  for (const ScoredPair& pair : pairs) {
    while (sets_.size() <= std::max(pair.a, pair.b)) sets_.push_back({static_cast<uint32_t>(sets_.size())});
    prefetch_memory(&sets_[pair.a]);
    prefetch_memory(&sets_[pair.b]);
  }
  const auto held = [](size_t count) { return static_cast<uint16_t>(std::min<size_t>(count, UINT16_MAX)); };
  for (const ScoredPair& pair : pairs) {
    if (pair.bits < merge_bits_ || pair.a == pair.b) continue;
    Set* kept = &sets_[root_of(pair.a)];
    Set* other = &sets_[root_of(pair.b)];
    if (kept->records < other->records) std::swap(kept, other);
    if (kept != other) {
      other->parent = kept->parent;
      *kept = {kept->parent, held(kept->records + other->records), held(kept->links + other->links)};
    }
    kept->links = held(kept->links + 1);
  }
  if (!pairs.empty()) pairs_.add({}, bytes_of_all(pairs));
}

void LinkJudge::finish(FunctionRef<void(const ScoredPair&, bool)> visit) {
  Sorter loose(workspace_);
  for (Sorter::Reader reader = pairs_.read(); reader.next();) {
    const std::span pairs(reinterpret_cast<const ScoredPair*>(reader.payload().data()),
                          reader.payload().size() / sizeof(ScoredPair));
    for (const ScoredPair& pair : pairs) prefetch_memory(&sets_[pair.a]);
    for (const ScoredPair& pair : pairs) {
      const Set& set = sets_[root_of(pair.a)];
      // Three records always hold together, and so do any that are all linked to each other.
      if (pair.bits < merge_bits_ || pair.a == pair.b || set.records <= 3 ||
          set.links == size_t{set.records} * (set.records - 1) / 2) {
        visit(pair, pair.bits >= merge_bits_);
      } else {
        loose.add(bytes_of(big_endian(set.parent)), bytes_of(pair));
      }
    }
  }
  std::vector<ScoredPair> links;
  Sorter::Reader reader = loose.read();
  for (bool more = reader.next(); more; links.clear()) {
    const auto root = load<uint32_t>(reader.key());
    for (; more && load<uint32_t>(reader.key()) == root; more = reader.next()) {
      links.push_back(load<ScoredPair>(reader.payload()));
    }
    const std::vector<bool> within = find_cohesive(links, merge_bits_);
    for (size_t i = 0; i < links.size(); ++i) visit(links[i], within[i]);
  }
}

}  // namespace er::fuzzy

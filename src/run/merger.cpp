#include "run/merger.h"

#include "base/text.h"
#include "store/stamp.h"

namespace er::run {
namespace {

// Takes one rule's links into the clusters.
class RuleSink final : public LinkSink {
 public:
  RuleSink(identity::Clusters& clusters, std::vector<identity::Doubt>& doubts, uint32_t position, match::LinkRule& rule,
           const LinkVisitor& visit)
      : clusters_(clusters), doubts_(doubts), position_(position), rule_(rule), visit_(visit) {}

  Node cluster_of(Node node) override { return clusters_.cluster_of(node); }

  bool link(Node a, Node b, std::optional<double> score) override {
    const bool is_shown = visit_ && cluster_of(a) != cluster_of(b);
    if (!clusters_.link(a, b)) return false;
    if (is_shown) visit_({.a = a, .b = b, .rule = &rule_, .score = score});
    return true;
  }

  void doubt(Node a, Node b, std::optional<double> score) override {
    if (cluster_of(a) != cluster_of(b)) doubts_.push_back({std::min(a, b), std::max(a, b), position_, score});
  }

 private:
  identity::Clusters& clusters_;
  std::vector<identity::Doubt>& doubts_;
  uint32_t position_;
  match::LinkRule& rule_;
  const LinkVisitor& visit_;
};

}  // namespace

Merger::Merger(store::Batch& batch, store::Scope& scope)
    : batch_(batch), scope_(scope), matcher_(batch, scope), decisions_(batch), requests_(batch), reviews_(batch) {
  for (const store::ConfigRow& source : batch.entity.config("er_sources")) {
    if (source.flag("duplicate_free")) duplicate_free_.push_back(source.text("source_name"));
  }
  std::ranges::sort(duplicate_free_);
}

std::string Merger::stamp() const {
  store::Stamp stamp;
  stamp.add(matcher_.stamp());
  for (const std::string& source : duplicate_free_) stamp.add(source);
  return stamp.text();
}

bool Merger::gather(std::span<const store::RecordNo> changed, bool changed_earlier) {
  if (scope_.is_too_much(2 * changed.size()) || !matcher_.can_gather(changed_earlier)) return false;
  batch_.progress.begin("find linked records");
  if (!scope_.gather_entities({}, changed)) return false;
  matcher_.note_changes(changed);
  pg::Arena memory;
  while (const pg::RowView* record = scope_.next_gathered()) {
    const pg::AllocateIn row(memory);
    batch_.progress.count();
    const store::RecordNo number = scope_.layout().number_of(*record);
    matcher_.gather_neighbours(*record);
    decisions_.gather(scope_, number);
    requests_.gather(scope_, number);
    reviews_.gather(scope_, number);
    if (scope_.is_too_much(scope_.gathered_count())) return false;
    memory.reset();
  }
  return true;
}

identity::Clusters Merger::constrained_clusters() {
  identity::Clusters clusters(scope_.size());
  for (std::vector<uint32_t>& values : matcher_.conflict_values()) clusters.add_conflict_column(std::move(values));
  clusters.reserve_marks(duplicate_free_.size());
  for (Node node = 0; node < scope_.size(); ++node) {
    if (!scope_.is_active(node)) clusters.exclude(node);
    if (duplicate_free_.empty()) continue;
    const auto found = std::ranges::lower_bound(duplicate_free_, scope_.source(node));
    if (found != duplicate_free_.end() && *found == scope_.source(node))
      clusters.mark(node, found - duplicate_free_.begin());
  }
  return clusters;
}

void Merger::cluster(bool has_gathered, bool rebuilds_index, const LinkVisitor& visit) {
  batch_.progress.begin("match");
  const auto take = [&](Node node, pg::RowView record) { matcher_.visit(node, record); };
  has_gathered ? scope_.seal(take) : scope_.seal_with_everything(take);
  matcher_.fill_buckets(rebuilds_index);

  batch_.progress.begin("cluster");
  decisions_.update_direct_deletes(scope_);
  identity::Clusters clusters = constrained_clusters();
  decisions_.apply(scope_, clusters, [&](Node a, Node b, int64_t decision) {
    if (visit) visit({.a = a, .b = b, .rule = nullptr, .decision = decision});
  });
  std::vector<identity::Doubt> doubts;
  const match::LinkRules& rules = matcher_.rules();
  for (uint32_t rule = 0; rule < rules.size(); ++rule) {
    RuleSink sink(clusters, doubts, rule, *rules[rule], visit);
    matcher_.link(rule, sink);
  }
  reviews_.replace(scope_, clusters, std::move(doubts), [&](const identity::Doubt& doubt) {
    match::LinkRule& rule = *rules[doubt.rule];
    const pg::RowView a = scope_.copy_of_record(doubt.a);  // first, as reading it ends the life of another record
    return identity::Reviews::Wording{rule.name(), rule.explain(a, scope_.record(doubt.b))};
  });
  clusters_ = std::move(clusters).take();
}

store::Counts Merger::assign_ids() {
  const identity::Policy policy = identity::policy_of(batch_.entity);
  requests_.load(scope_);
  store::Counts counts = identity::assign_ids(batch_, scope_, clusters_, [&](const identity::ChangeSet& set) {
    return requests_.judge(set, policy, scope_, clusters_);
  });
  requests_.store();
  counts.read = scope_.size();
  return counts;
}

}  // namespace er::run

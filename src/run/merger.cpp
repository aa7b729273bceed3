#include "run/merger.h"

#include "base/interrupt.h"
#include "base/text.h"
#include "catalog/stamp.h"
#include "match/blocking.h"
#include "match/neighbours.h"

namespace er::run {
namespace {

// Takes one rule's links into the clusters.
class RuleSink final : public LinkSink {
 public:
  RuleSink(identity::Clusters& clusters, Spool<identity::Doubt>& doubts, uint32_t position, match::LinkRule& rule,
           const LinkVisitor& visit)
      : clusters_(clusters), doubts_(doubts), position_(position), rule_(rule), visit_(visit) {}

  Node cluster_of(Node node) override { return clusters_.cluster_of(node); }
  bool could_link(Node a, Node b) override { return clusters_.could_link(a, b); }
  std::optional<Barrier> barrier_between(Node a, Node b) override { return clusters_.barrier_between(a, b); }
  Barrier::Side side_of(Node node, Barrier barrier) override { return clusters_.side_of(node, barrier); }

  bool link(Node a, Node b, std::optional<double> score) override {
    const bool is_shown = visit_ && cluster_of(a) != cluster_of(b);
    if (!clusters_.link(a, b)) return false;
    if (is_shown) visit_({.a = a, .b = b, .rule = &rule_, .score = score});
    return true;
  }

  void doubt(Node a, Node b, std::optional<double> score) override {
    if (cluster_of(a) != cluster_of(b)) doubts_.add({std::min(a, b), std::max(a, b), position_, score});
  }

 private:
  identity::Clusters& clusters_;
  Spool<identity::Doubt>& doubts_;
  uint32_t position_;
  match::LinkRule& rule_;
  const LinkVisitor& visit_;
};

}  // namespace

Merger::Merger(const store::View& view, store::Scope& scope)
    : view_(view),
      scope_(scope),
      matcher_(view, view.config.configured.match),
      decisions_(view),
      requests_(view),
      reviews_(view) {
  for (const catalog::Source& source : view.config.sources) {
    if (source.is_duplicate_free) duplicate_free_.push_back(source.name);
  }
}

std::string Merger::stamp() const {
  catalog::Stamp stamp;
  stamp.add(matcher_.stamp());
  for (const std::string& source : duplicate_free_) stamp.add(source);
  return stamp.text();
}

match::KeyIndex& Merger::index() {
  if (index_) return *index_;
  const pg::AllocateIn own(memory_);
  return index_.emplace(view_, matcher_.stamp());
}

// Brings into the scope all that is linked to the changes. Gives up, and returns false, if that is too much.
bool Merger::gather(const Changes& changes, match::CommonKeys& common, Clustering& found) {
  if (changes.need_everything || scope_.is_too_much(2 * changes.records.size()) || !index().is_usable()) return false;
  // Recounting a common key takes the versions that were replaced, which are at hand only for this batch.
  if (changes.began_earlier && common.any()) return false;
  view_.progress.begin("find linked records");
  if (!scope_.gather_clusters({}, changes.records)) return false;

  match::Neighbours neighbours(matcher_, scope_, index(), common, changes.records);
  pg::Arena memory;
  for (size_t i = 0; i < scope_.gathered().size(); ++i) {  // the list grows meanwhile
    check_interrupts();
    const pg::AllocateIn row(memory);
    view_.progress.count();
    const store::RecordNo number = scope_.gathered()[i];
    neighbours.gather_around(scope_.lasting_record(number));
    decisions_.gather(scope_, number);
    requests_.gather(scope_, number);
    reviews_.gather(scope_, number);
    if (scope_.is_too_much(scope_.gathered().size())) return false;
    memory.reset();
  }
  found.new_keys = neighbours.new_keys();
  return true;
}

// Returns the records as clusters of one, under the constraints.
identity::Clusters Merger::form_blocks(const Changes& changes, Clustering& found) {
  using enum match::Extent;
  match::CommonKeys common(view_);
  const match::Extent extent = gather(changes, common, found) ? gathered
                               : changes.outdate_index        ? everything_and_list_keys
                                                              : everything;
  view_.progress.begin("match");
  match::Blocking blocking = match::form_blocks(view_, matcher_, scope_, extent, common);
  found.common_keys = common.known();
  found.all_keys = std::move(blocking.all_keys);

  identity::Clusters clusters(scope_.size());
  for (std::vector<uint32_t>& values : blocking.conflict_values) clusters.add_conflict_column(std::move(values));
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

Clustering Merger::cluster(const Changes& changes, const LinkVisitor& visit) {
  Clustering found;
  identity::Clusters clusters = form_blocks(changes, found);
  view_.progress.begin("cluster");
  if (changes.need_everything || !changes.records.empty())
    found.direct_deletes = decisions_.find_direct_deletes(scope_);
  decisions_.apply(scope_, found.direct_deletes, clusters, [&](Node a, Node b, int64_t decision) {
    if (visit) visit({.a = a, .b = b, .rule = nullptr, .decision = decision});
  });
  Spool<identity::Doubt> doubts(view_.workspace);
  const auto& rules = matcher_.rules();
  for (uint32_t rule = 0; rule < rules.size(); ++rule) {
    RuleSink sink(clusters, doubts, rule, *rules[rule], visit);
    pg::explained(concat("in rule ", quoted_name(rules[rule]->name())), {}, [&] { rules[rule]->link(scope_, sink); });
  }
  for (match::FuzzyRule* rule : matcher_.rules_of<match::FuzzyRule>())
    found.pairs_left[rule->name()] = rule->take_pairs_left();
  found.doubts = identity::best_doubts(view_.workspace, clusters, doubts);
  found.clusters = std::move(clusters).take();
  return found;
}

identity::AssignedIds Merger::store(store::Output& output, Clustering found) {
  if (!found.new_keys.empty()) index().store_more(output, std::move(found.new_keys));
  if (!found.all_keys.empty()) index().store_anew(output, std::move(found.all_keys));
  match::store_common_keys(view_, output, found.common_keys);
  for (match::FuzzyRule* rule : matcher_.rules_of<match::FuzzyRule>()) {
    if (scope_.is_everything()) rule->show_model(output);
    match::store_pairs(view_, output, scope_, rule->name(), *std::exchange(found.pairs_left.at(rule->name()), nullptr));
  }
  if (!found.direct_deletes.begun.empty() || !found.direct_deletes.ended.empty()) {
    identity::DecisionEdits decisions(view_, output);
    decisions.store(scope_, found.direct_deletes);
    decisions.finish();
  }
  reviews_.replace(output, scope_, found.clusters, *std::exchange(found.doubts, nullptr),
                   [&](const identity::Doubt& doubt) {
                     match::LinkRule& rule = *matcher_.rules()[doubt.rule];
                     const pg::RowView a = scope_.lasting_record(scope_.number(doubt.a));
                     return identity::Reviews::Wording{rule.name(), rule.explain(a, scope_.record(doubt.b))};
                   });
  identity::AssignedIds assigned = requests_.assign_ids(output, scope_, found.clusters);
  assigned.counts.read = scope_.size();
  return assigned;
}

}  // namespace er::run

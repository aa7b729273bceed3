#include "run/merger.h"

#include "base/interrupt.h"
#include "base/text.h"
#include "match/blocking.h"
#include "match/neighbours.h"
#include "store/stamp.h"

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

Merger::Merger(store::Batch& batch, store::Scope& scope)
    : batch_(batch),
      scope_(scope),
      matcher_(batch, batch.entity.rules("er_match_rules")),
      common_keys_(batch),
      decisions_(batch),
      requests_(batch),
      reviews_(batch) {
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

match::KeyIndex& Merger::index() {
  if (index_) return *index_;
  const pg::AllocateIn own(memory_);
  return index_.emplace(batch_, matcher_.stamp());
}

// Gives up, and returns false, if that is too much.
bool Merger::gather(const Changes& changes) {
  if (changes.need_everything || scope_.is_too_much(2 * changes.records.size()) || !index().is_usable()) return false;
  // Recounting a common key takes the versions that were replaced, which are at hand only for this batch.
  if (changes.began_earlier && common_keys_.any()) return false;
  batch_.progress.begin("find linked records");
  if (!scope_.gather_entities({}, changes.records)) return false;

  match::Neighbours neighbours(matcher_, scope_, index(), common_keys_, changes.records);
  neighbours.find_new_keys([&](const Hash128& key, store::RecordNo record) { index().add(key, record); });
  index().store_added();
  common_keys_.note(neighbours.recount_common_keys(batch_.id));
  pg::Arena memory;
  for (size_t i = 0; i < scope_.gathered().size(); ++i) {  // the list grows meanwhile
    check_interrupts();
    const pg::AllocateIn row(memory);
    batch_.progress.count();
    const store::RecordNo number = scope_.gathered()[i];
    common_keys_.note(neighbours.gather_around(scope_.lasting_record(number)));
    decisions_.gather(scope_, number);
    requests_.gather(scope_, number);
    reviews_.gather(scope_, number);
    if (scope_.is_too_much(scope_.gathered().size())) return false;
    memory.reset();
  }
  return true;
}

// Returns the records as clusters of one, under the constraints.
identity::Clusters Merger::form_blocks(const Changes& changes) {
  const bool everything = !gather(changes);
  batch_.progress.begin("match");
  const bool rebuilds_index = everything && !batch_.dry_run && (changes.outdate_index || !index().is_intact());
  match::Blocking blocking =
      match::form_blocks(batch_, matcher_, scope_, everything, common_keys_, rebuilds_index ? &index() : nullptr);
  if (everything) common_keys_.start_over();
  common_keys_.note(blocking.common_keys);
  common_keys_.store();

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

std::vector<Node> Merger::cluster(const Changes& changes, const LinkVisitor& visit) {
  identity::Clusters clusters = form_blocks(changes);
  batch_.progress.begin("cluster");
  decisions_.update_direct_deletes(scope_);
  decisions_.apply(scope_, clusters, [&](Node a, Node b, int64_t decision) {
    if (visit) visit({.a = a, .b = b, .rule = nullptr, .decision = decision});
  });
  Spool<identity::Doubt> doubts(batch_.workspace);
  const auto& rules = matcher_.rules();
  for (uint32_t rule = 0; rule < rules.size(); ++rule) {
    RuleSink sink(clusters, doubts, rule, *rules[rule], visit);
    pg::explained(concat("in rule ", quoted_name(rules[rule]->name())), {}, [&] { rules[rule]->link(scope_, sink); });
  }
  for (match::FuzzyRule* rule : matcher_.rules_of<match::FuzzyRule>())
    match::StoredPairs(batch_).replace(scope_, rule->name(), *rule->take_pairs_left());
  reviews_.replace(scope_, clusters, doubts, [&](const identity::Doubt& doubt) {
    match::LinkRule& rule = *rules[doubt.rule];
    const pg::RowView a = scope_.lasting_record(scope_.number(doubt.a));
    return identity::Reviews::Wording{rule.name(), rule.explain(a, scope_.record(doubt.b))};
  });
  return std::move(clusters).take();
}

store::Counts Merger::assign_ids(const std::vector<Node>& clusters) {
  store::Counts counts = requests_.assign_ids(scope_, clusters);
  counts.read = scope_.size();
  return counts;
}

}  // namespace er::run

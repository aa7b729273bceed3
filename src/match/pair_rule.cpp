#include "match/pair_rule.h"

#include "base/bytes.h"
#include "match/score_order.h"

namespace er::match {

using store::RecordNo;
using store::tables;

PairRule::PairRule(const store::View& view, const catalog::MatchRule& config)
    : LinkRule(config),
      Partners(view, name(), config.review_at.value_or(config.merge_at.value_or(0))),
      condition_(config, view.config.main_dataset()),
      merge_at_(config.merge_at.value_or(0)) {}

void PairRule::link(store::Scope& scope, LinkSink& sink) {
  Sorter links(pairs_.view.workspace);
  std::string key;
  scope.for_each_row_of(pairs_, tables.pairs.by_a, [&](Node a, const pg::StoredRow& pair) {
    const Node b = scope.node_of(static_cast<RecordNo>(pair.integer(tables.pairs.record_b)));
    if (!is_own(pair) || b == no_node || !scope.is_active(a) || !scope.is_active(b)) return;
    key.clear();
    append_sortable(key, descending(pair.real(tables.pairs.score)));
    append_sortable(key, std::min(a, b));
    append_sortable(key, std::max(a, b));
    links.add(key, bytes_of(pair.real(tables.pairs.score)));
  });
  for (Sorter::Reader reader = links.read(); reader.next();) {
    const auto a = load_sortable<Node>(reader.key(), sizeof(double));
    const auto b = load_sortable<Node>(reader.key(), sizeof(double) + sizeof(Node));
    const auto score = load<double>(reader.payload());
    if (sink.cluster_of(a) == sink.cluster_of(b) || !condition_.holds(scope, a, b)) continue;
    if (score >= merge_at_) {
      sink.link(a, b, score);
    } else {
      sink.doubt(a, b, score);
    }
  }
}

}  // namespace er::match

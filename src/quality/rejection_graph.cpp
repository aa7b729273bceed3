#include "quality/rejection_graph.h"

#include <utility>

#include "base/error.h"
#include "base/interrupt.h"

namespace er::quality {
namespace {

void check_room(size_t count) {
  constexpr size_t most = (size_t{1} << 31) - 1;
  if (count < most) return;
  throw Error(sqlstate::program_limit_exceeded, concat("a batch cannot consolidate more than ", most, " references"),
              "Load fewer sources at a time.");
}

}  // namespace

RejectionGraph::Record RejectionGraph::add_record() {
  check_room(records_.size());
  records_.emplace_back();
  return static_cast<Record>(records_.size() - 1);
}

void RejectionGraph::add_fault(Record record, Version version, Label root) {
  add_version(record, version);
  records_[record].falls[version] = {.root = root};
}

void RejectionGraph::add_dependency(Record record, Version version, Record target, Label label) {
  check_room(edges_.size());
  edges_.push_back(
      {record, version, label, std::exchange(records_[target].first_edge, static_cast<uint32_t>(edges_.size()))});
}

bool RejectionGraph::is_lost(Record record) const {
  const Node& node = records_[record];
  return (!node.has[incoming] || node.is_settled[incoming]) && (!node.has[stored] || node.is_settled[stored]);
}

void RejectionGraph::topple_dependents(Record record, ComesFirst comes_first, Falling& falling) {
  const Label root = shown_fall(record).root;
  for (uint32_t next = records_[record].first_edge; next != none; next = edges_[next].next) {
    check_interrupts();
    const Edge& edge = edges_[next];
    Node& node = records_[edge.record];
    if (!node.has[edge.version] || node.is_settled[edge.version]) continue;
    const Fall fall{root != none ? root : edge.label, edge.label};
    Fall& nearest = node.falls[edge.version];
    if (!nearest) falling.emplace_back(Record{edge.record}, static_cast<Version>(edge.version));
    if (!nearest || comes_first(fall, nearest)) nearest = fall;
  }
}

// Breadth first, so that each version falls from its nearest root. A round's falls are settled only at its end, which
// makes the choice between equally near roots independent of the order of adding.
void RejectionGraph::spread(ComesFirst comes_first) {
  for (Node& node : records_) {
    for (const Version version : {incoming, stored}) {
      if (node.falls[version].dependency != none) node.falls[version] = {};
      node.is_settled[version] = static_cast<bool>(node.falls[version]);
    }
  }
  // Whatever depends on an unknown record is a root cause itself, so it falls in a round before all others.
  std::vector<Record> lost;
  std::vector<Record> lost_next;
  for (Record record = 0; record < records_.size(); ++record) {
    if (is_lost(record)) (shown_fall(record) ? lost_next : lost).push_back(record);
  }
  Falling falling;
  while (!lost.empty() || !lost_next.empty()) {
    for (const Record record : lost) topple_dependents(record, comes_first, falling);
    for (const auto& [record, version] : falling) {
      records_[record].is_settled[version] = true;
      if (is_lost(record)) lost_next.push_back(record);
    }
    falling.clear();
    lost.swap(lost_next);
    lost_next.clear();
  }
}

}  // namespace er::quality

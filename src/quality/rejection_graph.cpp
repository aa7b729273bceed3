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
  records_.push_back({});
  return static_cast<Record>(records_.size() - 1);
}

void RejectionGraph::add_fault(Record record, Version version, Label root) {
  add_version(record, version);
  records_.update(record, [&](Node& node) { node.falls[version] = {.root = root}; });
}

void RejectionGraph::add_dependency(Record record, Version version, Record target, Label label) {
  check_room(edges_.size());
  records_.update(target, [&](Node& node) {
    edges_.push_back({record, version, label, std::exchange(node.first_edge, static_cast<uint32_t>(edges_.size()))});
  });
}

bool RejectionGraph::is_lost(Record record) const {
  const Node node = records_[record];
  return (!node.has[incoming] || node.is_settled[incoming]) && (!node.has[stored] || node.is_settled[stored]);
}

void RejectionGraph::topple_dependents(Record record, ComesFirst comes_first, Falling& falling) {
  const Label root = shown_fall(record).root;
  for (uint32_t next = records_[record].first_edge; next != none; next = edges_[next].next) {
    check_interrupts();
    const Edge edge = edges_[next];
    Node node = records_[edge.record];
    if (!node.has[edge.version] || node.is_settled[edge.version]) continue;
    const Fall fall{root != none ? root : edge.label, edge.label};
    Fall& nearest = node.falls[edge.version];
    if (!nearest) falling.push_back({edge.record, static_cast<Version>(edge.version)});
    if (nearest && !comes_first(fall, nearest)) continue;
    nearest = fall;
    records_.set(edge.record, node);
  }
}

// Breadth first, so that each version falls from its nearest root. A round's falls are settled only at its end, which
// makes the choice between equally near roots independent of the order of adding.
void RejectionGraph::spread(ComesFirst comes_first) {
  for (Record record = 0; record < size(); ++record) {
    records_.update(record, [](Node& node) {
      for (const Version version : {incoming, stored}) {
        if (node.falls[version].dependency != none) node.falls[version] = {};
        node.is_settled[version] = static_cast<bool>(node.falls[version]);
      }
    });
  }
  // The queue of lost records. Whatever depends on an unknown record is a root cause itself, so those have the first
  // round to themselves.
  PagedArray<Record> lost(workspace_);
  for (Record record = 0; record < size(); ++record) {
    if (is_lost(record) && !shown_fall(record)) lost.push_back(record);
  }
  size_t round_end = lost.size();
  for (Record record = 0; record < size(); ++record) {
    if (is_lost(record) && shown_fall(record)) lost.push_back(record);
  }
  Falling falling(workspace_);
  for (size_t next = 0; next < lost.size(); round_end = lost.size()) {
    for (; next < round_end; ++next) topple_dependents(lost[next], comes_first, falling);
    for (size_t i = 0; i < falling.size(); ++i) {
      const FallingVersion fallen = falling[i];
      records_.update(fallen.record, [&](Node& node) { node.is_settled[fallen.version] = true; });
      if (is_lost(fallen.record)) lost.push_back(fallen.record);
    }
    falling.clear();
  }
}

}  // namespace er::quality

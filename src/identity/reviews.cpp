#include "identity/reviews.h"

#include <tuple>

namespace er::identity {
namespace {

using store::tables;

// Sorts as the pair of clusters does, in whichever order they are given.
uint64_t key_of(Node a, Node b) { return big_endian(uint64_t{std::min(a, b)} << 32 | std::max(a, b)); }

store::RecordNo record_in(pg::RowView review, size_t column) {
  return static_cast<store::RecordNo>(review.integer(column));
}

}  // namespace

std::unique_ptr<Spool<Doubt>> best_doubts(Workspace& workspace, Clusters& clusters, Spool<Doubt>& doubts) {
  Sorter open(workspace);
  doubts.for_each([&](const Doubt& doubt) {
    const Node a = clusters.cluster_of(doubt.a);
    const Node b = clusters.cluster_of(doubt.b);
    if (a != b && clusters.could_link(doubt.a, doubt.b)) open.add(bytes_of(key_of(a, b)), bytes_of(doubt));
  });
  const auto rank_of = [](const Doubt& it) { return std::tuple(it.rule, -it.score.value_or(0), it.a, it.b); };
  auto best = std::make_unique<Spool<Doubt>>(workspace);
  Sorter::Reader reader = open.read();
  for (bool more = reader.next(); more;) {
    const auto pair = load<uint64_t>(reader.key());
    auto doubt = load<Doubt>(reader.payload());
    while ((more = reader.next()) && load<uint64_t>(reader.key()) == pair)
      doubt = std::ranges::min(doubt, load<Doubt>(reader.payload()), {}, rank_of);
    best->add(doubt);
  }
  return best;
}

std::pair<store::RecordNo, store::RecordNo> Reviews::records_of(int64_t id) {
  const pg::StoredRow* review = table_.first(tables.reviews.by_id, {Int64GetDatum(id)});
  if (review != nullptr)
    return {record_in(*review, tables.reviews.record_a), record_in(*review, tables.reviews.record_b)};
  throw Error(sqlstate::undefined_object, concat("there is no open review ", id),
              "The entity's view \"reviews\" lists them.");
}

void Reviews::remove(store::Output& output, int64_t id) {
  store::Edits edits(table_, output);
  edits.remove_all(tables.reviews.by_id, {Int64GetDatum(id)});
  edits.finish();
}

void Reviews::gather(store::Scope& scope, store::RecordNo record) {
  table_.find(tables.reviews.by_a, {Int32GetDatum(record)}, [&](const pg::StoredRow& review) {
    scope.gather_named(tables.reviews, review, tables.reviews.record_b);
  });
  table_.find(tables.reviews.by_b, {Int32GetDatum(record)}, [&](const pg::StoredRow& review) {
    scope.gather_named(tables.reviews, review, tables.reviews.record_a);
  });
}

void Reviews::replace(store::Output& output, store::Scope& scope, std::span<const Node> clusters, Spool<Doubt>& best,
                      FunctionRef<Wording(const Doubt&)> describe) {
  Sorter stored_ids(table_.view.workspace);
  scope.for_each_row_of(table_, tables.reviews.by_a, [&](Node a, const pg::StoredRow& review) {
    const Node b = scope.node_of(record_in(review, tables.reviews.record_b));
    stored_ids.add(bytes_of(key_of(clusters[a], b == no_node ? b : clusters[b])),
                   bytes_of(review.integer(tables.reviews.review_id)));
  });
  Sorter::Reader stored = stored_ids.read();
  bool has_stored = stored.next();
  const auto take_stored = [&] {
    const auto id = load<int64_t>(stored.payload());
    has_stored = stored.next();
    return id;
  };

  store::Edits edits(table_, output);
  pg::Arena memory;
  best.for_each([&](const Doubt& doubt) {
    memory.reset();
    const pg::AllocateIn row(memory);
    const std::string pair(bytes_of(key_of(clusters[doubt.a], clusters[doubt.b])));
    while (has_stored && stored.key() < pair) edits.remove_all(tables.reviews.by_id, {Int64GetDatum(take_stored())});
    const int64_t id = has_stored && stored.key() == pair ? take_stored() : edits.draw_numbers();
    const Wording wording = describe(doubt);
    edits.put({Int64GetDatum(id), Int32GetDatum(scope.number(doubt.a)), Int32GetDatum(scope.number(doubt.b)),
               pg::make_text(wording.rule), pg::optional_real(doubt.score),
               pg::make_optional_text(wording.explanation)});
  });
  while (has_stored) edits.remove_all(tables.reviews.by_id, {Int64GetDatum(take_stored())});
  edits.finish();
}

}  // namespace er::identity

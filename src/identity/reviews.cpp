#include "identity/reviews.h"

#include <tuple>

#include "pg/optional_value.h"

namespace er::identity {
namespace {

enum ReviewColumn : size_t { review_id, record_a, record_b };
enum ReviewIndex : size_t { by_id, by_a, by_b };

store::RecordNo record_in(pg::RowView review, size_t column) {
  return static_cast<store::RecordNo>(review.integer(column));
}

}  // namespace

Reviews::Reviews(store::Batch& batch)
    : batch_(batch),
      table_(batch, "er_reviews",
             {{"review_id", INT8OID},
              {"record_a", INT4OID},
              {"record_b", INT4OID},
              {"rule", TEXTOID},
              {"score", FLOAT8OID},
              {"explanation", TEXTOID}}) {}

std::pair<store::RecordNo, store::RecordNo> Reviews::records_of(int64_t id) {
  const pg::StoredRow* review = table_.first(by_id, {Int64GetDatum(id)});
  if (review != nullptr) return {record_in(*review, record_a), record_in(*review, record_b)};
  throw Error(sqlstate::undefined_object, concat("there is no open review ", id),
              "The entity's view \"reviews\" lists them.");
}

void Reviews::remove(int64_t id) {
  table_.remove_all(by_id, {Int64GetDatum(id)});
  table_.sync();
}

void Reviews::gather(store::Scope& scope, store::RecordNo record) {
  table_.find(by_a, {Int32GetDatum(record)},
              [&](const pg::StoredRow& review) { scope.gather(record_in(review, record_b)); });
  table_.find(by_b, {Int32GetDatum(record)},
              [&](const pg::StoredRow& review) { scope.gather(record_in(review, record_a)); });
}

void Reviews::replace(store::Scope& scope, Clusters& clusters, Spool<Doubt>& doubts,
                      FunctionRef<Wording(const Doubt&)> describe) {
  const auto key_of = [&](Node a, Node b) {
    const auto [least, other] = std::minmax({clusters.cluster_of(a), b == no_node ? b : clusters.cluster_of(b)});
    return big_endian(uint64_t{least} << 32 | other);
  };
  Sorter stored_ids(batch_.workspace);
  scope.for_each_row_of(table_, by_a, [&](Node a, const pg::StoredRow& review) {
    stored_ids.add(bytes_of(key_of(a, scope.node_of(record_in(review, record_b)))),
                   bytes_of(review.integer(review_id)));
  });
  Sorter open_doubts(batch_.workspace);
  doubts.for_each([&](const Doubt& doubt) {
    if (clusters.cluster_of(doubt.a) != clusters.cluster_of(doubt.b) && clusters.could_link(doubt.a, doubt.b))
      open_doubts.add(bytes_of(key_of(doubt.a, doubt.b)), bytes_of(doubt));
  });

  Sorter::Reader stored = stored_ids.read();
  bool has_stored = stored.next();
  const auto take_stored = [&] {
    const auto id = load<int64_t>(stored.payload());
    has_stored = stored.next();
    return id;
  };
  const auto rank_of = [](const Doubt& it) { return std::tuple(it.rule, -it.score.value_or(0), it.a, it.b); };
  pg::Arena memory;
  Sorter::Reader reader = open_doubts.read();
  for (bool more = reader.next(); more;) {
    const std::string pair(reader.key());
    auto doubt = load<Doubt>(reader.payload());
    while ((more = reader.next()) && reader.key() == pair)
      doubt = std::ranges::min({doubt, load<Doubt>(reader.payload())}, {}, rank_of);
    memory.reset();
    const pg::AllocateIn row(memory);
    while (has_stored && stored.key() < pair) table_.remove_all(by_id, {Int64GetDatum(take_stored())});
    const int64_t id = has_stored && stored.key() == pair ? take_stored()
                       : batch_.dry_run                   ? 0
                                                          : batch_.entity.draw_numbers(catalog::tables.reviews);
    const Wording wording = describe(doubt);
    table_.put({Int64GetDatum(id), Int32GetDatum(scope.number(doubt.a)), Int32GetDatum(scope.number(doubt.b)),
                pg::make_text(wording.rule), pg::optional_real(doubt.score),
                pg::make_optional_text(wording.explanation)});
  }
  while (has_stored) table_.remove_all(by_id, {Int64GetDatum(take_stored())});
  table_.sync();
}

}  // namespace er::identity

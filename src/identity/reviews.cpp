#include "identity/reviews.h"

#include <map>
#include <tuple>

#include "base/interrupt.h"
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

void Reviews::replace(store::Scope& scope, Clusters& clusters, std::vector<Doubt> doubts,
                      FunctionRef<Wording(const Doubt&)> describe) {
  using ClusterPair = std::pair<Node, Node>;
  const auto clusters_of = [&](Node a, Node b) -> ClusterPair {
    return std::minmax({clusters.cluster_of(a), clusters.cluster_of(b)});
  };

  std::multimap<ClusterPair, int64_t> stored;
  scope.for_each_row_of(table_, by_a, [&](Node a, const pg::StoredRow& review) {
    const Node b = scope.node_of(record_in(review, record_b));
    stored.emplace(b == no_node ? ClusterPair(no_node, no_node) : clusters_of(a, b), review.integer(review_id));
  });

  std::erase_if(doubts, [&](const Doubt& doubt) {
    return clusters.cluster_of(doubt.a) == clusters.cluster_of(doubt.b) || !clusters.could_link(doubt.a, doubt.b);
  });
  std::ranges::sort(doubts, {}, [&](const Doubt& doubt) {
    check_interrupts();
    return std::tuple(clusters_of(doubt.a, doubt.b), doubt.rule, -doubt.score.value_or(0), doubt.a, doubt.b);
  });
  pg::Arena memory;
  std::optional<ClusterPair> last;
  for (const Doubt& doubt : doubts) {
    const ClusterPair pair = clusters_of(doubt.a, doubt.b);
    if (std::exchange(last, pair) == pair) continue;
    memory.reset();
    const pg::AllocateIn row(memory);
    const auto kept = stored.extract(pair);
    const int64_t id = kept ? kept.mapped() : batch_.dry_run ? 0 : batch_.entity.draw_numbers("er_review_ids");
    const Wording wording = describe(doubt);
    table_.put({Int64GetDatum(id), Int32GetDatum(scope.number(doubt.a)), Int32GetDatum(scope.number(doubt.b)),
                pg::make_text(wording.rule), pg::optional_real(doubt.score),
                pg::make_optional_text(wording.explanation)});
  }
  for (const auto& [pair, id] : stored) table_.remove_all(by_id, {Int64GetDatum(id)});
  table_.sync();
}

}  // namespace er::identity
